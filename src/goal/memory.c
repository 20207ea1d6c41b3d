// The goal `memory`: a program whose peak of resident memory is lower, and that is about as fast.
#include "goal/goal.h"

// The allocator decides most of a large peak, and the pages of code and libraries most of a small
// one. A profile packs the code that runs into few pages, and wins back the time that a thriftier
// allocator costs.
// clang-format off
static const KnobPriority priorities[] = {
     {"allocator", 9}, {"static", 7},
    {"compiler", 2}, {"opt", 3, VALUES("s", "2", "3")}, {"pgo", 4}, {"lto", 4}, {"sections", 4}, {"fold", 2},
    {0},
};
// clang-format on

static const Preset presets[] = {
    {COMPILER_CLANG, "opt=3 pgo=on lto=full sections=on static=on"},
    {COMPILER_GCC, "opt=3 pgo=on lto=full sections=on static=on"},
    {COMPILER_CLANG, "allocator=jemalloc"},
    {COMPILER_GCC, "allocator=jemalloc"},
    {COMPILER_CLANG, "lto=full sections=on static=on"},
    {COMPILER_GCC, "lto=full sections=on static=on"},
    {0},
};

static const GoalClass memory_class = {
    .name = "memory",
    .analyses = ANALYSIS_PROFILES | ANALYSIS_UNEXECUTED,
    .priorities = priorities,
    .presets = presets,
    .presets_only_if_needed = true,
    // The hundreds of knobs for speed would leave little time for those that can lower the peak.
    .ignored_class = &speed_class,
};

const Goal goal_memory = {
    .name = "memory",
    .cost = COST_KIND_MEMORY,
    // Memory that is returned at once must soon be faulted in again.
    .default_limit = "time<=+5%",
    .class = &memory_class,
    .gain_words = " less memory",
};
