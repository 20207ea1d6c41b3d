#include "optimise/flags.h"

#include "optimise/optimisation.h"
#include "optimise/pgo.h"

#include <string.h>

static char *spell(CompilerKind compiler_kind, const char *name, const char *value) {
    if (compiler_kind == COMPILER_CLANG)
        return text_format("-%s=%s", name, value);
    if (text_starts(name, "param."))
        return text_format("--param=%s=%s", name + strlen("param."), value);
    if (text_equal(value, "off"))
        return text_format("-fno-%s", name + 1);
    if (text_equal(value, "on"))
        return text_format("-%s", name);
    return text_format("-%s=%s", name, value);
}

void flags_add_options(const PlanScope *scope, unsigned stages, Strings *options) {
    Plan *plan = scope->plan;
    EACH_SPEC (spec, knobs_of(plan->compiler_kind)) {
        if (!(stages & (1U << spec->stage)))
            continue;
        const char *value = scope_safe_value(scope, spec->name);
        if (!value)
            continue;
        bool needs_guard = plan->compiler_kind == COMPILER_GCC && plan->spares_unexecuted &&
                           (knob_effects(spec->name, value) & KNOB_EFFECT_SLOWDOWN);
        Strings *list = needs_guard ? &plan->arguments.slowing : options;
        strings_adopt(list, spell(plan->compiler_kind, spec->name, value));
        if (spec->twin)
            strings_adopt(list, spell(plan->compiler_kind, spec->twin, value));
    }
}

void flags_withhold_merging(const PlanScope *scope) {
    (void)scope_safe_value(scope, "merge-functions");
}

static void add_driver_flags(const PlanScope *scope) {
    Plan *plan = scope->plan;
    if (plan->compiler_kind != COMPILER_CLANG)
        return;
    const char *cpu = scope_value(scope, "tune");
    if (cpu)
        strings_adopt(&plan->arguments.flags, text_format("-mtune=%s", cpu));
    if (scope_safe_value(scope, "unroll-loops"))
        strings_add(&plan->arguments.flags, "-fno-unroll-loops");
    flags_withhold_merging(scope);
    plan->polly = scope_safe_value(scope, KNOB_POLLY) != NULL;
}

static void add_compile_options(const PlanScope *scope) {
    Plan *plan = scope->plan;
    // Each partition has its own options.
    if (plan_is_partitioned(plan))
        return;
    unsigned stages = STAGES_IR;
    if (!plan->profile && !scope->call->own_profile)
        stages |= STAGES_EARLY;
    if (plan->compiler_kind == COMPILER_CLANG && !plan->lto && !scope->call->own_lto)
        stages |= STAGES_MACHINE;
    flags_add_options(scope, stages, &plan->arguments.backend);
    if (plan->polly)
        strings_add(&plan->arguments.backend, "-polly");
}

static void add_lto_options(const PlanScope *scope) {
    Plan *plan = scope->plan;
    if (plan->compiler_kind == COMPILER_GCC) {
        flags_add_options(scope, STAGES_IR, &plan->arguments.backend);
        pgo_add_gcc_lto_options(plan, &plan->arguments.backend);
    } else if (!plan->whole) {
        flags_add_options(scope, STAGES_EARLY | STAGES_IR | STAGES_MACHINE,
                          &plan->arguments.backend);
    }
}

const Optimisation optimise_flags = {
    .plan_compile = add_driver_flags,
    .finish_compile = add_compile_options,
    .plan_lto = add_lto_options,
};
