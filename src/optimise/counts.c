// Optimises by a profile's branch weights alone, without its counts (llvm/profile_data.h). No call
// is then hot or cold in the whole program, so the result depends less on the workload.
#include "optimise/optimisation.h"

static const KnobSpec knob = {
    .name = KNOB_COUNTS,
    .group = GROUP_BUILD,
    .stage = STAGE_DRIVER,
    .priority = 4,
    .values = VALUES("off"),
    .about = "use only the profile's branch weights",
    .effects = KNOB_EFFECT_CALLS | KNOB_EFFECT_ROUNDING | KNOB_EFFECT_BRANCHES,
    .per_function = PER_FUNCTION_TOO,
};

static bool is_available(const ProjectFacts *facts, const char *value) {
    (void)value;
    return facts->has_profile && facts->can_join_modules;
}

// pgo_plan_partition carries it out.
const Optimisation optimise_counts = {
    .knob = &knob,
    .requires = WITH_CLANG | WITH_PROFILE | WITH_WHOLE_LTO,
    .is_available = is_available,
};
