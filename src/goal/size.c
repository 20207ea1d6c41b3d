// The goal `size`: a program with fewer bytes of code and data.
#include "goal/goal.h"

// Some savings are left out on purpose. Debuggers, exceptions and thread cancellation need unwind
// tables and frame pointers. Merging all constants, or folding all identical code, gives two things
// one address. Older C libraries cannot load packed relocations.
// clang-format off
static const KnobPriority priorities[] = {
    {"compiler", 1}, {"opt", 2, VALUES("z", "s", "2", "3", "1")}, {"lto", 2}, {"sections", 2}, {"calls", 2},

    {"fold", 5}, {"unroll-loops", 2},
    {"enable-machine-outliner", 9}, {"machine-outliner-reruns", 5}, {"outliner-benefit-threshold", 5},
    {"inline-threshold", 7, VALUES("15", "0", "25", "45")},
    {"inlinehint-threshold", 3, VALUES("5", "30")},
    {"inline-call-penalty", 4, VALUES("5", "15", "0")},
    {"inline-instr-cost", 3, VALUES("3", "10")},
    {"vectorize-loops", 2}, {"vectorize-slp", 4}, {"slp-threshold", 2},
    {"rotation-max-header-size", 3, VALUES("0")}, {"disable-licm-promotion", 3}, {"replexitval", 3, VALUES("never")},
    {"disable-lsr", 8}, {"jump-threading-threshold", 4, VALUES("0", "1", "6")}, {"min-jump-table-entries", 4, VALUES("8", "16", "1000")},
    {"x86-br-merging-base-cost", 4}, {"enable-gvn-hoist", 6}, {"enable-pre", 4}, {"enable-load-pre", 5},
    {"instcombine-code-sinking", 4}, {"disable-constant-hoisting", 3}, {"combiner-store-merging", 1},
    {"phi-node-folding-threshold", 5, VALUES("0", "1", "8")}, {"x86-cmov-converter", 3},
    {"tail-dup-size", 3, VALUES("0")}, {"tail-dup-placement", 3}, {"tail-merge-size", 6}, {"apply-ext-tsp-for-size", 8},
    {"enable-ipra", 6}, {"split-spill-mode", 5}, {"regalloc-csr-first-time-cost", 3}, {"greedy-reverse-local-assignment", 4},
    {"greedy-regclass-priority-trumps-globalness", 2}, {"enable-shrink-wrap", 6}, {"sink-insts-to-avoid-spills", 2},
    {"disable-machine-licm", 7}, {"disable-machine-sink", 6}, {"disable-machine-cse", 6},
    {"enable-misched", 4}, {"misched-prera-direction", 3}, {"disable-x86-lea-opt", 1},

    {"finline-functions-called-once", 5}, {"finline-small-functions", 5}, {"param.max-inline-insns-size", 4},
    {"param.early-inlining-insns", 3, VALUES("0", "2")}, {"fpartial-inlining", 5}, {"fipa-sra", 4},
    {"ftree-loop-optimize", 7}, {"ftree-loop-im", 5}, {"fmove-loop-invariants", 7}, {"fivopts", 6}, {"ftree-scev-cprop", 4},
    {"ftree-ch", 2}, {"ftree-loop-distribute-patterns", 3}, {"ftree-dominator-opts", 5}, {"fthread-jumps", 5},
    {"ftree-switch-conversion", 3}, {"param.case-values-threshold", 3, VALUES("4", "8", "16")},
    {"ftree-pre", 4}, {"fcode-hoisting", 3}, {"fgcse", 4}, {"ftree-sink", 4}, {"ftree-reassoc", 4}, {"ftree-slsr", 3},
    {"ftree-ter", 4}, {"ftree-forwprop", 3}, {"param.min-crossjump-insns", 4},
    {"fira-region", 5}, {"fira-algorithm", 2}, {"fira-loop-pressure", 4}, {"fcaller-saves", 6}, {"fshrink-wrap", 3},
    {"ftree-coalesce-vars", 2}, {"fsplit-wide-types", 2}, {"fschedule-insns2", 5},
    {0},
};
// clang-format on

#define LEAN " sections=on fold=on"

static const Preset presets[] = {
    {COMPILER_CLANG, "opt=3 pgo=on lto=whole" LEAN, &speed_class},
    {COMPILER_GCC, "opt=3 pgo=on lto=full" LEAN, &speed_class},
    {COMPILER_CLANG, "opt=z hot:opt=2 lto=full" LEAN, &speed_class},
    {COMPILER_GCC, "opt=s hot:opt=2 lto=full" LEAN, &speed_class},
    {COMPILER_CLANG, "opt=s lto=full" LEAN, &speed_class},
    {COMPILER_CLANG, "opt=3 pgo=on lto=whole unroll-loops=off inline-threshold=25" LEAN,
     &speed_class},

    {COMPILER_CLANG, "opt=z lto=full" LEAN},
    {COMPILER_CLANG, "opt=z lto=whole calls=on" LEAN},
    {COMPILER_GCC, "opt=z lto=full" LEAN},
    {COMPILER_CLANG, "opt=z lto=whole" LEAN},
    {COMPILER_GCC, "opt=s lto=full" LEAN},
    {COMPILER_CLANG, "opt=z" LEAN},
    {COMPILER_GCC, "opt=z" LEAN},
    {COMPILER_CLANG, "opt=z"},
    {COMPILER_GCC, "opt=s"},
    {0},
};

// These switches of the code generator often save bytes that no order of passes can.
static const char *const suggestions[] = {
    "disable-lsr=true",          "apply-ext-tsp-for-size=true", "disable-machine-licm=true",
    "disable-machine-sink=true", "disable-machine-cse=true",    NULL};

static const GoalClass size_class = {
    .name = "size",
    .analyses = ANALYSIS_PASS_ORDERS | ANALYSIS_INLINING,
    .priorities = priorities,
    .build_wide_flags = true,
    .presets = presets,
    .edits_pipeline = true,
    .pipeline_level = "z",
    .suggestions = suggestions,
};

const Goal goal_size = {
    .name = "size",
    .cost = COST_KIND_SIZE,
    .class = &size_class,
    .gain_words = " smaller",
    .loss_words = " larger",
};
