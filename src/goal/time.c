// The goal `time`: a program that runs faster.
#include "goal/goal.h"

static const Preset presets[] = {
    {COMPILER_CLANG, "opt=3 pgo=on lto=whole split=on", .is_sure = true},
    {COMPILER_CLANG, "opt=3 pgo=on lto=whole split=on function:isa=avx2", .is_sure = true},
    {COMPILER_GCC, "opt=3 pgo=on lto=full split=on", .is_sure = true},
    {COMPILER_CLANG, "opt=3 pgo=on lto=whole"},
    {COMPILER_CLANG, "opt=3 pgo=on lto=whole split=on cspgo=on"},
    {COMPILER_CLANG, "opt=3 pgo=on lto=whole native=on fast-math=on"},
    {COMPILER_GCC, "opt=3 pgo=on lto=full split=on native=on fast-math=on"},
    {COMPILER_CLANG,
     "opt=3 pgo=on lto=whole split=on inline-threshold=1000 hot-callsite-threshold=12000"},
    {COMPILER_CLANG, "opt=3 pgo=on lto=whole split=on vectorize-loops=false vectorize-slp=false"},
    {COMPILER_CLANG,
     "opt=3 pgo=on lto=whole split=on tail-dup-pred-size=1000 enable-tail-merge=false"},
    {COMPILER_CLANG, "opt=3 pgo=on"},
    {COMPILER_GCC, "opt=3 pgo=on"},
    {COMPILER_CLANG, "opt=3 pgo=on lto=full"},
    {COMPILER_CLANG, "opt=3 lto=whole"},
    {COMPILER_CLANG, "opt=3 polly=on"},
    {COMPILER_GCC, "opt=3 lto=full"},
    {COMPILER_CLANG, "opt=3"},
    {COMPILER_CLANG, "opt=2"},
    {COMPILER_GCC, "opt=2"},
    {0},
};

const GoalClass speed_class = {
    .name = "time",
    .analyses =
        ANALYSIS_PROFILES | ANALYSIS_UNEXECUTED | ANALYSIS_HOT_FUNCTIONS | ANALYSIS_PASS_ORDERS,
    .all_formulas = true,
    .presets = presets,
    .edits_pipeline = true,
};

const Goal goal_time = {
    .name = RECIPE_DEFAULT_GOAL,
    .cost = COST_KIND_TIME,
    .takes_metric = true,
    .class = &speed_class,
    .gain_words = " faster",
    .loss_words = " as fast",
};
