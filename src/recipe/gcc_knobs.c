// A name is GCC's option without its dash, and `param.NAME` is a --param. The values `on` and `off`
// spell -fNAME and -fno-NAME. Whether a flag is on by default depends on the level and on PGO, so
// some have both.
//
// Left out on purpose: all that changes floating point, aliasing, overflow or the ABI, and
// -fallow-store-data-races.
//
// Whatever moves or copies floating-point code in GIMPLE has KNOB_EFFECT_ROUNDING, since it decides
// which operations meet, to be folded or fused. The passes on RTL come after that.
#include "recipe/knobs.h"

#include "util/memory.h"

#define ON VALUES("on")
#define OFF VALUES("off")
#define EITHER VALUES("off", "on")

// clang-format off
static const KnobSpec specs[] = {
    // Inlined code lands in its caller's section, and a helper that stays a call does not.
    {"param.max-inline-insns-auto", GROUP_INLINING, STAGE_IR, 8, VALUES("150", "500", "10"), "size of what is inlined", .effects = KNOB_EFFECT_CALLS | KNOB_EFFECT_ROUNDING | KNOB_EFFECT_SLOWDOWN | KNOB_EFFECT_SECTIONS, .harmless = VALUES("150", "500")},
    {"param.max-inline-insns-single", GROUP_INLINING, STAGE_IR, 3, VALUES("800", "70"), "size of `inline` functions that are inlined", .effects = KNOB_EFFECT_CALLS | KNOB_EFFECT_ROUNDING | KNOB_EFFECT_SECTIONS},
    {"param.inline-unit-growth", GROUP_INLINING, STAGE_IR, 6, VALUES("200", "1000"), "percent by which inlining may grow the program", .effects = KNOB_EFFECT_CALLS | KNOB_EFFECT_ROUNDING | KNOB_EFFECT_SECTIONS},
    {"param.large-function-growth", GROUP_INLINING, STAGE_IR, 6, VALUES("1000", "20"), "percent by which inlining may grow a large function", .effects = KNOB_EFFECT_CALLS | KNOB_EFFECT_ROUNDING | KNOB_EFFECT_SECTIONS},
    {"param.inline-min-speedup", GROUP_INLINING, STAGE_IR, 4, VALUES("3", "40"), "percent saved that justifies any inlining", .effects = KNOB_EFFECT_CALLS | KNOB_EFFECT_ROUNDING | KNOB_EFFECT_SECTIONS},
    {"param.large-stack-frame-growth", GROUP_INLINING, STAGE_IR, 2, VALUES("5000"), "percent by which inlining may grow a frame", .effects = KNOB_EFFECT_CALLS | KNOB_EFFECT_ROUNDING | KNOB_EFFECT_SECTIONS},
    // Code that is not hot is optimised for size, and so gets fewer conditional moves.
    {"param.hot-bb-count-ws-permille", GROUP_INLINING, STAGE_IR, 0, VALUES("999", "900"), "share of the profile that counts as hot", .dormant = true, .effects = KNOB_EFFECT_CALLS | KNOB_EFFECT_ROUNDING | KNOB_EFFECT_BRANCHES | KNOB_EFFECT_SECTIONS},
    {"param.early-inlining-insns", GROUP_INLINING, STAGE_EARLY, 3, VALUES("60", "6"), "size of what is inlined first", .effects = KNOB_EFFECT_CALLS | KNOB_EFFECT_ROUNDING | KNOB_EFFECT_SECTIONS},
    {"finline-functions-called-once", GROUP_INLINING, STAGE_IR, 4, OFF, "inline a function into its only caller", .effects = KNOB_EFFECT_CALLS | KNOB_EFFECT_ROUNDING | KNOB_EFFECT_SECTIONS},
    {"fpartial-inlining", GROUP_INLINING, STAGE_IR, 2, OFF, "inline the early exits of a function", .effects = KNOB_EFFECT_CALLS | KNOB_EFFECT_ROUNDING | KNOB_EFFECT_SECTIONS},
    {"fipa-cp-clone", GROUP_INLINING, STAGE_IR, 2, OFF, "copy functions for constant arguments", .effects = KNOB_EFFECT_CALLS | KNOB_EFFECT_ROUNDING},
    {"param.ipa-cp-eval-threshold", GROUP_INLINING, STAGE_IR, 2, VALUES("50"), "gain needed to copy a function for its constants", .effects = KNOB_EFFECT_CALLS | KNOB_EFFECT_ROUNDING},
    // GCC 12 loses a recursive call's store to a local variable of its caller.
    {"fipa-pta", GROUP_INLINING, STAGE_IR, 0, ON, "follow pointers across functions", .effects = KNOB_EFFECT_ROUNDING | KNOB_EFFECT_WRONG_CODE},

    {"funroll-loops", GROUP_UNROLLING, STAGE_IR, 8, EITHER, "unroll loops of known length", .effects = KNOB_EFFECT_ROUNDING},
    {"funroll-all-loops", GROUP_UNROLLING, STAGE_IR, 4, ON, "unroll loops of unknown length", .effects = KNOB_EFFECT_ROUNDING},
    {"param.max-unroll-times", GROUP_UNROLLING, STAGE_IR, 5, VALUES("2", "4", "16"), "most copies of a loop's body", .effects = KNOB_EFFECT_ROUNDING},
    {"param.max-unrolled-insns", GROUP_UNROLLING, STAGE_IR, 3, VALUES("800", "50"), "size of an unrolled loop", "param.max-average-unrolled-insns", .effects = KNOB_EFFECT_ROUNDING},
    {"fpeel-loops", GROUP_UNROLLING, STAGE_IR, 5, OFF, "peel a loop's first iterations", .effects = KNOB_EFFECT_ROUNDING},
    {"param.max-completely-peeled-insns", GROUP_UNROLLING, STAGE_IR, 2, VALUES("1000", "50"), "size of a fully unrolled loop", .effects = KNOB_EFFECT_ROUNDING | KNOB_EFFECT_SLOWDOWN, .harmless = VALUES("1000")},

    {"ftree-loop-vectorize", GROUP_VECTORS, STAGE_IR, 7, OFF, "vectorise loops", .effects = KNOB_EFFECT_ROUNDING | KNOB_EFFECT_BRANCHES | KNOB_EFFECT_SLOWDOWN},
    {"ftree-slp-vectorize", GROUP_VECTORS, STAGE_IR, 6, OFF, "vectorise straight-line code", .effects = KNOB_EFFECT_ROUNDING | KNOB_EFFECT_SLOWDOWN},
    // With `unlimited`, GCC 12 vectorises a dependent loop whose stride turns out to be 0.
    {"fvect-cost-model", GROUP_VECTORS, STAGE_IR, 0, VALUES("very-cheap", "unlimited"), "how readily code is vectorised", .effects = KNOB_EFFECT_ROUNDING | KNOB_EFFECT_BRANCHES | KNOB_EFFECT_SLOWDOWN | KNOB_EFFECT_WRONG_CODE},
    {"param.vect-epilogues-nomask", GROUP_VECTORS, STAGE_IR, 1, VALUES("0"), "vectorise left-over iterations", .effects = KNOB_EFFECT_ROUNDING | KNOB_EFFECT_BRANCHES | KNOB_EFFECT_SLOWDOWN},

    {"fivopts", GROUP_LOOPS, STAGE_IR, 4, OFF, "strength reduction in loops", .effects = KNOB_EFFECT_NONE},
    {"funswitch-loops", GROUP_LOOPS, STAGE_IR, 2, OFF, "copy a loop for an invariant test", .effects = KNOB_EFFECT_ROUNDING | KNOB_EFFECT_SLOWDOWN},
    {"fsplit-loops", GROUP_LOOPS, STAGE_IR, 1, OFF, "split a loop where its test turns", .effects = KNOB_EFFECT_ROUNDING | KNOB_EFFECT_SLOWDOWN},
    {"ftree-loop-im", GROUP_LOOPS, STAGE_IR, 2, OFF, "hoist work from loops", .effects = KNOB_EFFECT_ROUNDING | KNOB_EFFECT_SLOWDOWN},
    {"fmove-loop-invariants", GROUP_LOOPS, STAGE_IR, 2, OFF, "hoist machine code from loops", .effects = KNOB_EFFECT_NONE},
    {"ftree-loop-distribute-patterns", GROUP_LOOPS, STAGE_IR, 3, OFF, "turn loops into memset and memcpy", .effects = KNOB_EFFECT_CALLS | KNOB_EFFECT_SLOWDOWN},
    {"fpredictive-commoning", GROUP_LOOPS, STAGE_IR, 1, OFF, "reuse the last iteration's loads", .effects = KNOB_EFFECT_ROUNDING | KNOB_EFFECT_SLOWDOWN},
    {"fprefetch-loop-arrays", GROUP_LOOPS, STAGE_IR, 2, ON, "prefetch what loops will read", .effects = KNOB_EFFECT_ROUNDING},
    {"ftree-ch", GROUP_LOOPS, STAGE_IR, 2, OFF, "copy a loop's test to before it", .effects = KNOB_EFFECT_ROUNDING | KNOB_EFFECT_BRANCHES | KNOB_EFFECT_SLOWDOWN},

    // It copies the block where a choice ends, so that no conditional move can be made of it.
    {"ftracer", GROUP_BRANCHES, STAGE_IR, 6, EITHER, "copy blocks to straighten likely paths", .effects = KNOB_EFFECT_ROUNDING | KNOB_EFFECT_BRANCHES | KNOB_EFFECT_SLOWDOWN, .harmless = VALUES("off")},
    {"fsplit-paths", GROUP_BRANCHES, STAGE_IR, 3, OFF, "copy a loop's end into its branches", .effects = KNOB_EFFECT_ROUNDING},
    {"param.max-jump-thread-duplication-stmts", GROUP_BRANCHES, STAGE_EARLY, 2, VALUES("60", "4"), "size of a block copied to skip a test", .effects = KNOB_EFFECT_ROUNDING | KNOB_EFFECT_BRANCHES},
    {"param.case-values-threshold", GROUP_BRANCHES, STAGE_IR, 2, VALUES("16", "1000"), "fewest cases in a jump table", .effects = KNOB_EFFECT_SLOWDOWN},
    {"fprofile-partial-training", GROUP_BRANCHES, STAGE_IR, 0, ON, "optimise for speed what the profile never saw", .dormant = true, .effects = KNOB_EFFECT_CALLS | KNOB_EFFECT_ROUNDING | KNOB_EFFECT_BRANCHES | KNOB_EFFECT_SECTIONS},

    {"ftree-pre", GROUP_SCALARS, STAGE_IR, 4, OFF, "remove partly redundant work", .effects = KNOB_EFFECT_ROUNDING | KNOB_EFFECT_BRANCHES},
    {"ftree-partial-pre", GROUP_SCALARS, STAGE_IR, 2, OFF, "compute early what is only perhaps needed", .effects = KNOB_EFFECT_ROUNDING},
    {"fcode-hoisting", GROUP_SCALARS, STAGE_IR, 2, OFF, "hoist what both branches compute", .effects = KNOB_EFFECT_ROUNDING},
    {"fgcse", GROUP_SCALARS, STAGE_IR, 4, OFF, "share like machine instructions across blocks", .effects = KNOB_EFFECT_NONE},
    {"fgcse-las", GROUP_SCALARS, STAGE_IR, 1, ON, "drop loads of what was just stored", .effects = KNOB_EFFECT_NONE},
    {"ftree-sink", GROUP_SCALARS, STAGE_IR, 2, OFF, "move work to where it is used", .effects = KNOB_EFFECT_ROUNDING},
    // It also regroups floating-point sums where the flags allow that.
    {"ftree-reassoc", GROUP_SCALARS, STAGE_IR, 2, OFF, "regroup sums of integers", .effects = KNOB_EFFECT_ROUNDING},
    {"ftree-slsr", GROUP_SCALARS, STAGE_IR, 1, OFF, "strength reduction in straight-line code", .effects = KNOB_EFFECT_NONE},
    {"ftree-ter", GROUP_SCALARS, STAGE_IR, 2, OFF, "compute a value just where it is used", .effects = KNOB_EFFECT_NONE},

    // Without it, even a mask from a comparison of 128-bit numbers is made by a branch.
    // It makes a branch of a mask that comes from a comparison of 128 bits.
    {"fif-conversion", GROUP_SELECTS, STAGE_IR, 0, OFF, "turn branches into conditional moves", .effects = KNOB_EFFECT_BRANCHES | KNOB_EFFECT_SLOWDOWN | KNOB_EFFECT_MASKS},
    {"param.max-rtl-if-conversion-unpredictable-cost", GROUP_SELECTS, STAGE_IR, 4, VALUES("120", "10"), "work done to remove an uncertain branch", .effects = KNOB_EFFECT_BRANCHES | KNOB_EFFECT_SLOWDOWN, .harmless = VALUES("120")},
    {"param.predictable-branch-outcome", GROUP_SELECTS, STAGE_IR, 3, VALUES("15", "0"), "percent below which a branch is predictable", .effects = KNOB_EFFECT_BRANCHES},

    {"fcrossjumping", GROUP_TAILS, STAGE_IR, 5, OFF, "share the like ends of blocks", .effects = KNOB_EFFECT_NONE},
    {"ftree-tail-merge", GROUP_TAILS, STAGE_IR, 3, OFF, "share like blocks", .effects = KNOB_EFFECT_ROUNDING},
    {"param.max-goto-duplication-insns", GROUP_TAILS, STAGE_IR, 4, VALUES("40"), "size of a dispatch that is copied", .effects = KNOB_EFFECT_NONE},
    {"param.max-grow-copy-bb-insns", GROUP_TAILS, STAGE_IR, 3, VALUES("32", "1"), "size of a block copied during layout", .effects = KNOB_EFFECT_NONE},

    {"freorder-blocks-algorithm", GROUP_LAYOUT, STAGE_IR, 3, VALUES("simple"), "how blocks are ordered", .effects = KNOB_EFFECT_NONE},
    {"freorder-blocks-and-partition", GROUP_LAYOUT, STAGE_IR, 2, OFF, "move cold blocks out of hot functions", .effects = KNOB_EFFECT_SECTIONS},

    {"falign-functions", GROUP_ALIGNMENT, STAGE_IR, 5, VALUES("64", "32"), "alignment of functions", .effects = KNOB_EFFECT_NONE},
    {"falign-loops", GROUP_ALIGNMENT, STAGE_IR, 6, VALUES("32", "64", "1"), "alignment of loops", .effects = KNOB_EFFECT_NONE},
    {"falign-jumps", GROUP_ALIGNMENT, STAGE_IR, 5, VALUES("32", "64", "1"), "alignment of jump targets", .effects = KNOB_EFFECT_NONE},
    {"param.align-threshold", GROUP_ALIGNMENT, STAGE_IR, 2, VALUES("2000", "10"), "rarity of a block that is still aligned", .effects = KNOB_EFFECT_NONE},

    {"fira-region", GROUP_REGISTERS, STAGE_IR, 3, VALUES("all", "one"), "where registers are allocated apart", .effects = KNOB_EFFECT_NONE},
    {"fira-algorithm", GROUP_REGISTERS, STAGE_IR, 2, VALUES("priority"), "how registers are allocated", .effects = KNOB_EFFECT_NONE},
    {"fira-loop-pressure", GROUP_REGISTERS, STAGE_IR, 2, ON, "hoist from loops only while registers last", .effects = KNOB_EFFECT_NONE},
    {"frename-registers", GROUP_REGISTERS, STAGE_IR, 3, EITHER, "use spare registers to break dependences", .effects = KNOB_EFFECT_NONE},
    {"flive-range-shrinkage", GROUP_REGISTERS, STAGE_IR, 2, ON, "shorten the lives of values", .effects = KNOB_EFFECT_NONE},
    {"fshrink-wrap", GROUP_REGISTERS, STAGE_IR, 1, OFF, "save registers only on paths that need it", .effects = KNOB_EFFECT_NONE},
    {"ftree-coalesce-vars", GROUP_REGISTERS, STAGE_IR, 2, OFF, "give copies of a value one register", .effects = KNOB_EFFECT_NONE},

    // The CPU decides where GCC avoids fused multiply-add, and which copies call memcpy.
    {"mtune", GROUP_SCHEDULING, STAGE_IR, 6, VALUES("znver3", "skylake", "alderlake", "icelake-server"), "the CPU whose costs are assumed; no new instructions", .effects = KNOB_EFFECT_CALLS | KNOB_EFFECT_ROUNDING | KNOB_EFFECT_BRANCHES},
    // GCC 12 then passes a wrong structure on the stack after a call of a pure function (GCC bug
    // 117239).
    {"fschedule-insns", GROUP_SCHEDULING, STAGE_IR, 0, ON, "schedule before registers are allocated", "fsched-pressure", .effects = KNOB_EFFECT_WRONG_CODE},
    {"fschedule-insns2", GROUP_SCHEDULING, STAGE_IR, 3, OFF, "schedule after registers are allocated", .effects = KNOB_EFFECT_NONE},

    {"finline-small-functions", GROUP_INLINING, STAGE_IR, 0, OFF, "inline functions that seem smaller than their call", .effects = KNOB_EFFECT_CALLS | KNOB_EFFECT_ROUNDING | KNOB_EFFECT_SLOWDOWN | KNOB_EFFECT_SECTIONS},
    {"param.max-inline-insns-size", GROUP_INLINING, STAGE_IR, 0, VALUES("2", "5", "10"), "size of what is inlined when optimising for size", .effects = KNOB_EFFECT_CALLS | KNOB_EFFECT_ROUNDING | KNOB_EFFECT_SECTIONS},
    {"fipa-sra", GROUP_INLINING, STAGE_EARLY, 0, OFF, "pass the parts of a structure one by one", .effects = KNOB_EFFECT_CALLS | KNOB_EFFECT_ROUNDING},
    {"ftree-loop-optimize", GROUP_LOOPS, STAGE_IR, 0, OFF, "optimise loops at all", .effects = KNOB_EFFECT_CALLS | KNOB_EFFECT_ROUNDING | KNOB_EFFECT_BRANCHES | KNOB_EFFECT_SLOWDOWN},
    {"ftree-scev-cprop", GROUP_LOOPS, STAGE_IR, 0, OFF, "compute a loop's final values directly", .effects = KNOB_EFFECT_ROUNDING | KNOB_EFFECT_SLOWDOWN},
    {"ftree-dominator-opts", GROUP_BRANCHES, STAGE_IR, 0, OFF, "simplify by the tests that lead to a block", .effects = KNOB_EFFECT_ROUNDING},
    {"fthread-jumps", GROUP_BRANCHES, STAGE_EARLY, 0, OFF, "copy a block to skip a test", .effects = KNOB_EFFECT_ROUNDING},
    // A switch that is no table of values takes a branch.
    {"ftree-switch-conversion", GROUP_BRANCHES, STAGE_EARLY, 0, OFF, "turn a switch into a table of values", .effects = KNOB_EFFECT_BRANCHES | KNOB_EFFECT_SLOWDOWN},
    {"ftree-forwprop", GROUP_SCALARS, STAGE_EARLY, 0, OFF, "combine a value with its uses", .effects = KNOB_EFFECT_ROUNDING},
    {"param.min-crossjump-insns", GROUP_TAILS, STAGE_IR, 0, VALUES("1", "3"), "shortest end of a block that is shared", .effects = KNOB_EFFECT_NONE},
    {"fcaller-saves", GROUP_REGISTERS, STAGE_IR, 0, OFF, "keep values in registers that calls overwrite", .effects = KNOB_EFFECT_NONE},
    {"fsplit-wide-types", GROUP_REGISTERS, STAGE_IR, 0, OFF, "give each half of a wide value its own register", .effects = KNOB_EFFECT_NONE},
};
// clang-format on

const KnobTable gcc_knobs = {specs, COUNT(specs)};
