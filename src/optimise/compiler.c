#include "optimise/compiler.h"

#include "optimise/optimisation.h"

static const KnobSpec knob = {
    .name = KNOB_COMPILER,
    .group = GROUP_BUILD,
    .stage = STAGE_DRIVER,
    .priority = 1,
    .values = VALUES("gcc", "clang"),
    .about = "the compiler that runs in place of yours",
    .effects = KNOB_EFFECT_CALLS | KNOB_EFFECT_ROUNDING | KNOB_EFFECT_BRANCHES |
               KNOB_EFFECT_SLOWDOWN | KNOB_EFFECT_HARDENING | KNOB_EFFECT_SECTIONS |
               KNOB_EFFECT_ABI,
};

static bool is_available(const ProjectFacts *facts, const char *value) {
    CompilerKind kind = facts->toolchain->compiler_kind;
    return kind != facts->sample->compiler_kind && text_equal(value, compiler_kind_name(kind));
}

void plan_choose_compiler(const Recipe *recipe, const CompilerCommand *call, Plan *plan) {
    plan->compiler_kind = recipe_compiler_kind(recipe);
    if (recipe->other && !plan->program)
        plan->program = compiler_command(recipe->other, call->arguments.items[0]);
}

static void choose(const PlanScope *scope) {
    plan_choose_compiler(scope->recipe, scope->call, scope->plan);
    if (scope->plan->program)
        scope->plan->quick = false;
}

const Optimisation optimise_compiler = {
    .knob = &knob,
    .is_available = is_available,
    .plan_compile = choose,
    .plan_lto = choose,
};
