// Compiles for the processor of the machine that builds, with -march=native.
#include "optimise/optimisation.h"

// With wider vector registers, vectors are passed in another way.
static const KnobSpec knob = {
    .name = KNOB_NATIVE,
    .group = GROUP_BUILD,
    .stage = STAGE_DRIVER,
    .priority = 5,
    .values = VALUES("on"),
    .about = "use all instructions of the CPU that compiles",
    .effects = KNOB_EFFECT_CALLS | KNOB_EFFECT_ROUNDING | KNOB_EFFECT_BRANCHES | KNOB_EFFECT_ABI |
               KNOB_EFFECT_CPU,
};

static void add_flags(const PlanScope *scope) {
    if (!scope_value(scope, knob.name))
        return;
    scope->plan->native = true;
    strings_add(&scope->plan->arguments.flags, "-march=native");
}

const Optimisation optimise_native = {
    .knob = &knob,
    .allowance = "native",
    .plan_compile = add_flags,
};
