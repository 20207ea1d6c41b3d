// The goal `compile-time`: a build that takes less CPU time, of a program that is about as fast.
#include "goal/goal.h"

// clang-format off
static const KnobPriority priorities[] = {
    {"opt", 5, VALUES("1", "2", "3")},
    {"bare", 7}, {"cold", 7}, {"fast-isel", 7}, {"optimize-regalloc", 5}, {"inline-threshold", 6, VALUES("45", "15", "100", "250")},
    {"unroll-loops", 5}, {"vectorize-loops", 4}, {"vectorize-slp", 5}, {"disable-lsr", 3}, {"enable-misched", 3},
    {"funswitch-loops", 4}, {"fpeel-loops", 4}, {"fipa-cp-clone", 3}, {"ftree-loop-vectorize", 4}, {"ftree-slp-vectorize", 4},
    {"finline-small-functions", 5}, {"ftree-pre", 4}, {"fgcse", 4}, {"fschedule-insns2", 5},

    // These save nothing and cost nothing, and can win back what hot code loses by being moved.
    {"align-all-functions", 2}, {"align-all-nofallthru-blocks", 2}, {"x86-branches-within-32B-boundaries", 2},
    {"falign-functions", 2}, {"falign-jumps", 2},
    {0},
};
// clang-format on

// Cold files of another size move the hot code, which alone can cost more than the limit on speed
// allows. Each alignment is another chance.
static const Preset presets[] = {
    {COMPILER_CLANG, "bare=0.1"},
    {COMPILER_GCC, "cold=0.5"},
    {COMPILER_CLANG, "bare=0.1 hot:align-all-functions=6"},
    {COMPILER_GCC, "cold=0.5 hot:falign-functions=64"},
    {COMPILER_CLANG, "bare=0.1 hot:align-all-nofallthru-blocks=5"},
    {COMPILER_GCC, "cold=0.5 hot:falign-jumps=32"},
    {COMPILER_CLANG, "bare=0.1 hot:x86-branches-within-32B-boundaries=true"},
    {COMPILER_CLANG, "bare=0.1 hot:align-all-nofallthru-blocks=4"},
    {COMPILER_CLANG, "bare=0.5 cold=2"},
    {COMPILER_CLANG, "cold=0.5"},
    {COMPILER_CLANG, "cold=0.5 opt=1 hot:opt=3"},
    {COMPILER_CLANG, "cold=2 opt=1 hot:opt=2"},
    {COMPILER_CLANG, "cold=0.1 opt=2"},
    {COMPILER_CLANG, "opt=1 fast-isel=true hot:opt=3 hot:fast-isel=false"},
    {COMPILER_CLANG, "opt=1 hot:opt=3"},
    {COMPILER_GCC, "opt=1 hot:opt=3"},
    {COMPILER_CLANG, "opt=1 fast-isel=true optimize-regalloc=false hot:opt=3 hot:fast-isel=false "
                     "hot:optimize-regalloc=true"},
    {COMPILER_CLANG, "opt=1"},
    {COMPILER_GCC, "opt=1 hot:opt=2"},
    {COMPILER_GCC, "opt=2"},
    {0},
};

static const char *const suggestions[] = {"opt=1", NULL};

static const GoalClass compile_time_class = {
    .name = "compile-time",
    .analyses = ANALYSIS_FILE_COUNTS,
    .priorities = priorities,
    .presets = presets,
    .skipped_analyses = ANALYSIS_PASS_ORDERS | ANALYSIS_INLINING,
    // PGO and LTO never make a build quicker, so a limit on speed does not bring them in.
    .ignored_class = &speed_class,
    .suggestions = suggestions,
};

const Goal goal_compile_time = {
    .name = "compile-time",
    .cost = COST_KIND_COMPILE_TIME,
    // Without a limit on speed, the quickest build would be one that hardly optimises.
    .default_limit = "time<=+2%",
    .class = &compile_time_class,
    .gain_words = " faster to build",
};
