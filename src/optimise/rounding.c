// Lifts the guard that keeps floating-point results as they are (guard/rounding.h).
#include "optimise/optimisation.h"

static const KnobSpec knob = {
    .name = KNOB_ROUNDING,
    .group = GROUP_BUILD,
    .stage = STAGE_DRIVER,
    .priority = 5,
    .values = VALUES("on"),
    .about = "tune also code whose floating-point rounding may then change",
    .effects = KNOB_EFFECT_ROUNDING,
};

static void lift_guard(const PlanScope *scope) {
    if (scope_value(scope, knob.name))
        scope->plan->may_round = true;
}

const Optimisation optimise_rounding = {
    .knob = &knob,
    .allowance = "rounding",
    .plan_compile = lift_guard,
};
