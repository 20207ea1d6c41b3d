// Gives a hot function a second version for processors with AVX2, which is chosen when the program
// runs. llvm/isa.h has the design, and finds the functions whose results could differ.
#include "optimise/optimisation.h"

static const KnobSpec knob = {
    .name = KNOB_ISA,
    .group = GROUP_VECTORS,
    .stage = STAGE_DRIVER,
    .priority = 9,
    .values = VALUES("avx2"),
    .about = "a second version for CPUs with AVX2, chosen when the program runs",
    .effects = KNOB_EFFECT_CALLS | KNOB_EFFECT_ROUNDING | KNOB_EFFECT_BRANCHES,
    .per_function = true,
};

// On another processor the tuning would measure only the portable version.
static bool is_available(const ProjectFacts *facts, const char *value) {
    (void)value;
#ifdef __x86_64__
    return text_starts(facts->toolchain->compiler.target, "x86_64") &&
           __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
#else
    (void)facts;
    return false;
#endif
}

static void add_version(const PlanScope *scope, const Function *function) {
    Plan *plan = scope->plan;
    for (int i = 1; i < plan->partition_count; i++) {
        if (plan->partitions[i].function != function->checksum)
            continue;
        if (call_has_option(scope->call, LIST("-fveclib=*")))
            exclusions_add(&plan->withheld, plan->name, KNOB_ISA,
                           "the results of a vector library depend on the width of the vectors");
        else
            plan->partitions[i].has_avx2_version = true;
    }
}

static void add_versions(const PlanScope *scope) {
    const Recipe *recipe = scope->recipe;
    for (int i = 0; i < recipe->function_count; i++)
        if (recipe_value_in(recipe, &recipe->functions[i], KNOB_ISA))
            add_version(scope, &recipe->functions[i]);
}

const Optimisation optimise_isa = {
    .knob = &knob,
    .requires = WITH_CLANG,
    .is_available = is_available,
    .finish_compile = add_versions,
    .plan_lto = add_versions,
};
