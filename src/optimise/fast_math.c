// Lets the compiler regroup and fuse floating-point arithmetic. Infinities and NaNs keep their
// meaning.
#include "optimise/optimisation.h"

static const KnobSpec knob = {
    .name = KNOB_FAST_MATH,
    .group = GROUP_BUILD,
    .stage = STAGE_DRIVER,
    .priority = 5,
    .values = VALUES("on"),
    .about = "reorder floating-point arithmetic",
    .effects = KNOB_EFFECT_CALLS | KNOB_EFFECT_ROUNDING,
};

static void add_flags(const PlanScope *scope) {
    Plan *plan = scope->plan;
    if (!scope_value(scope, knob.name))
        return;
    plan->may_round = true;
    strings_add_each(&plan->arguments.flags, "-freciprocal-math", "-ffp-contract=fast", NULL);
    // GCC regroups only where the sign of a zero and traps do not matter. Clang's driver asks the
    // same, but its vectoriser does not.
    if (plan->compiler_kind == COMPILER_CLANG)
        strings_add_each(&plan->arguments.flags, "-Xclang", "-mreassociate", NULL);
    else
        strings_add_each(&plan->arguments.flags, "-fassociative-math", "-fno-signed-zeros",
                         "-fno-trapping-math", NULL);
}

const Optimisation optimise_fast_math = {
    .knob = &knob,
    .allowance = "fast-math",
    .plan_compile = add_flags,
};
