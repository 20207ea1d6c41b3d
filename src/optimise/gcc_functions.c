// What `split` means under GCC: its LTO makes many partitions, and a decision on a function
// switches a pass in that function's partition. link/gcc_partitions.h carries it out.
#include "optimise/optimisation.h"
#include "util/memory.h"

static void add_hints(const PlanScope *scope) {
    Plan *plan = scope->plan;
    EACH_SPEC (spec, &gcc_pass_knobs) {
        const char *value = scope_safe_value(scope, spec->name);
        if (value)
            *APPEND(plan->hints, plan->hint_count) =
                (Hint){.function = scope->function->checksum, .spec = spec, .value = value};
    }
}

// The partitions are cut by size, and never by the number of cores. Each costs a start of the
// compiler, so they have a least size.
static void split_program(const PlanScope *scope) {
    const Recipe *recipe = scope->recipe;
    Plan *plan = scope->plan;
    if (!scope_is_on(scope, KNOB_SPLIT) && !recipe->function_count)
        return;
    plan->gcc_partitions = true;
    strings_add_each(&plan->arguments.lto, "-flto-partition=balanced", "--param=lto-partitions=64",
                     "--param=lto-min-partition=2000", NULL);
    for (int i = 0; i < recipe->function_count; i++) {
        PlanScope inner = *scope;
        inner.function = &recipe->functions[i];
        add_hints(&inner);
    }
}

const Optimisation optimise_gcc_functions = {
    .excludes = WITH_CLANG,
    .plan_lto = split_program,
};
