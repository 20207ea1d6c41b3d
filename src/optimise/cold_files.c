// Shortens the build by optimising cold files less. `cold=P` compiles at -O1 each file that takes
// under P% of the run time; `bare=P` skips its optimiser.
//
// Neither knob is planned: the tuner expands each into decisions on files (tune/cold_files.h).
#include "optimise/optimisation.h"

static const KnobSpec cold_knob = {
    .name = KNOB_COLD,
    .group = GROUP_BUILD,
    .stage = STAGE_DRIVER,
    .values = VALUES("0.5", "0.1", "2", "5"),
    .about = "compile quickly the files that take less than this percentage of the time",
    .effects =
        KNOB_EFFECT_CALLS | KNOB_EFFECT_ROUNDING | KNOB_EFFECT_BRANCHES | KNOB_EFFECT_SLOWDOWN,
};

// The C library's checks of buffers need the optimiser.
static const KnobSpec bare_knob = {
    .name = KNOB_BARE,
    .group = GROUP_BUILD,
    .stage = STAGE_DRIVER,
    .values = VALUES("0.1", "0.5", "2"),
    .about = "leave unoptimised the files that take less than this percentage of the time",
    .effects = KNOB_EFFECT_CALLS | KNOB_EFFECT_ROUNDING | KNOB_EFFECT_BRANCHES |
               KNOB_EFFECT_SLOWDOWN | KNOB_EFFECT_HARDENING,
};

static bool is_available(const ProjectFacts *facts, const char *value) {
    (void)value;
    return facts->has_file_shares;
}

const Optimisation optimise_cold = {
    .knob = &cold_knob,
    .is_available = is_available,
};

const Optimisation optimise_bare = {
    .knob = &bare_knob,
    .requires = WITH_CLANG,
    .excludes = WITH_PROFILE | WITH_LTO,
    .is_available = is_available,
};
