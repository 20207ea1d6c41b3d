// Context-sensitive PGO: the code generator gets counts that were taken after the optimiser.
//
// The first profile has one count for all the places that a function is inlined into, and passes
// that copy or merge blocks only estimate the new counts. The second profile is exact for the code
// whose blocks are laid out and whose registers are allocated. No pass of the optimiser reads it,
// so it cannot change what is inlined. compile/partition.c carries it out.
#include "optimise/optimisation.h"

// A select that always went one way becomes a branch.
static const KnobSpec knob = {
    .name = KNOB_CSPGO,
    .group = GROUP_BUILD,
    .stage = STAGE_DRIVER,
    .priority = 3,
    .values = VALUES("on"),
    .about = "generate code by a second profile, taken after inlining",
    .effects = KNOB_EFFECT_ROUNDING | KNOB_EFFECT_BRANCHES | KNOB_EFFECT_SECTIONS,
};

static bool is_available(const ProjectFacts *facts, const char *value) {
    (void)value;
    return facts->has_context_profile;
}

static void use_in_lto(const PlanScope *scope) {
    const Profile *profile = &scope->recipe->profiles[PROFILE_CONTEXT];
    if (profile->path && scope_is_on(scope, knob.name))
        scope->plan->context_profile = profile;
}

const Optimisation optimise_cspgo = {
    .knob = &knob,
    .requires = WITH_CLANG | WITH_PROFILE | WITH_WHOLE_LTO,
    .is_available = is_available,
    .plan_lto = use_in_lto,
};
