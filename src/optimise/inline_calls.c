// Decides call by call what is inlined, for size.
//
// The knob is not planned: the tuner expands it into the hints that analysis/inline_search.h and
// analysis/late_orders.h have found.
#include "optimise/optimisation.h"

static const KnobSpec knob = {
    .name = KNOB_CALLS,
    .group = GROUP_BUILD,
    .stage = STAGE_DRIVER,
    .values = VALUES("on"),
    .about = "inline call by call, for size",
    .effects =
        KNOB_EFFECT_CALLS | KNOB_EFFECT_ROUNDING | KNOB_EFFECT_SLOWDOWN | KNOB_EFFECT_SECTIONS,
};

static bool is_available(const ProjectFacts *facts, const char *value) {
    (void)value;
    return facts->has_inline_decisions;
}

const Optimisation optimise_inline_calls = {
    .knob = &knob,
    .requires = WITH_CLANG | WITH_WHOLE_LTO,
    .is_available = is_available,
};
