// A name is GCC's option without its dash, and `param.NAME` is a --param. The values `on` and `off`
// spell -fNAME and -fno-NAME. Whether a flag is on by default depends on the level and on PGO, so
// some have both.
//
// Left out on purpose: all that changes floating point, aliasing, overflow or the ABI, and
// -fallow-store-data-races.
#include "recipe/knobs.h"

#include "base/memory.h"

#define ON VALUES("on")
#define OFF VALUES("off")
#define EITHER VALUES("off", "on")

// clang-format off
static const KnobSpec specs[] = {
    {"param.max-inline-insns-auto", GROUP_INLINING, STAGE_IR, 8, VALUES("150", "500", "10"), "size of what is inlined"},
    {"param.max-inline-insns-single", GROUP_INLINING, STAGE_IR, 3, VALUES("800", "70"), "size of `inline` functions that are inlined"},
    {"param.inline-unit-growth", GROUP_INLINING, STAGE_IR, 6, VALUES("200", "1000"), "percent by which inlining may grow the program"},
    {"param.large-function-growth", GROUP_INLINING, STAGE_IR, 6, VALUES("1000", "20"), "percent by which inlining may grow a large function"},
    {"param.inline-min-speedup", GROUP_INLINING, STAGE_IR, 4, VALUES("3", "40"), "percent saved that justifies any inlining"},
    {"param.large-stack-frame-growth", GROUP_INLINING, STAGE_IR, 2, VALUES("5000"), "percent by which inlining may grow a frame"},
    {"param.hot-bb-count-ws-permille", GROUP_INLINING, STAGE_IR, 5, VALUES("999", "900"), "share of the profile that counts as hot"},
    {"param.early-inlining-insns", GROUP_INLINING, STAGE_EARLY, 3, VALUES("60", "6"), "size of what is inlined first"},
    {"finline-functions-called-once", GROUP_INLINING, STAGE_IR, 4, OFF, "inline a function into its only caller"},
    {"fpartial-inlining", GROUP_INLINING, STAGE_IR, 2, OFF, "inline the early exits of a function"},
    {"fipa-cp-clone", GROUP_INLINING, STAGE_IR, 2, OFF, "copy functions for constant arguments"},
    {"param.ipa-cp-eval-threshold", GROUP_INLINING, STAGE_IR, 2, VALUES("50"), "gain needed to copy a function for its constants"},
    {"fipa-pta", GROUP_INLINING, STAGE_IR, 2, ON, "follow pointers across functions"},

    {"funroll-loops", GROUP_UNROLLING, STAGE_IR, 8, EITHER, "unroll loops of known length"},
    {"funroll-all-loops", GROUP_UNROLLING, STAGE_IR, 4, ON, "unroll loops of unknown length"},
    {"param.max-unroll-times", GROUP_UNROLLING, STAGE_IR, 5, VALUES("2", "4", "16"), "most copies of a loop's body"},
    {"param.max-unrolled-insns", GROUP_UNROLLING, STAGE_IR, 3, VALUES("800", "50"), "size of an unrolled loop", "param.max-average-unrolled-insns"},
    {"fpeel-loops", GROUP_UNROLLING, STAGE_IR, 5, OFF, "peel a loop's first iterations"},
    {"param.max-completely-peeled-insns", GROUP_UNROLLING, STAGE_IR, 2, VALUES("1000", "50"), "size of a fully unrolled loop"},

    {"ftree-loop-vectorize", GROUP_VECTORS, STAGE_IR, 7, OFF, "vectorise loops"},
    {"ftree-slp-vectorize", GROUP_VECTORS, STAGE_IR, 6, OFF, "vectorise straight-line code"},
    {"fvect-cost-model", GROUP_VECTORS, STAGE_IR, 3, VALUES("very-cheap", "unlimited"), "how readily code is vectorised"},
    {"param.vect-epilogues-nomask", GROUP_VECTORS, STAGE_IR, 1, VALUES("0"), "vectorise left-over iterations"},

    {"fivopts", GROUP_LOOPS, STAGE_IR, 4, OFF, "strength reduction in loops"},
    {"funswitch-loops", GROUP_LOOPS, STAGE_IR, 2, OFF, "copy a loop for an invariant test"},
    {"fsplit-loops", GROUP_LOOPS, STAGE_IR, 1, OFF, "split a loop where its test turns"},
    {"ftree-loop-im", GROUP_LOOPS, STAGE_IR, 2, OFF, "hoist work from loops"},
    {"fmove-loop-invariants", GROUP_LOOPS, STAGE_IR, 2, OFF, "hoist machine code from loops"},
    {"ftree-loop-distribute-patterns", GROUP_LOOPS, STAGE_IR, 3, OFF, "turn loops into memset and memcpy"},
    {"fpredictive-commoning", GROUP_LOOPS, STAGE_IR, 1, OFF, "reuse the last iteration's loads"},
    {"fprefetch-loop-arrays", GROUP_LOOPS, STAGE_IR, 2, ON, "prefetch what loops will read"},
    {"ftree-ch", GROUP_LOOPS, STAGE_IR, 2, OFF, "copy a loop's test to before it"},

    {"ftracer", GROUP_BRANCHES, STAGE_IR, 6, EITHER, "copy blocks to straighten likely paths"},
    {"fsplit-paths", GROUP_BRANCHES, STAGE_IR, 3, OFF, "copy a loop's end into its branches"},
    {"param.max-jump-thread-duplication-stmts", GROUP_BRANCHES, STAGE_EARLY, 2, VALUES("60", "4"), "size of a block copied to skip a test"},
    {"param.case-values-threshold", GROUP_BRANCHES, STAGE_IR, 2, VALUES("16", "1000"), "fewest cases in a jump table"},
    {"fprofile-partial-training", GROUP_BRANCHES, STAGE_IR, 2, ON, "optimise for speed what the profile never saw"},

    {"ftree-pre", GROUP_SCALARS, STAGE_IR, 4, OFF, "remove partly redundant work"},
    {"ftree-partial-pre", GROUP_SCALARS, STAGE_IR, 2, OFF, "compute early what is only perhaps needed"},
    {"fcode-hoisting", GROUP_SCALARS, STAGE_IR, 2, OFF, "hoist what both branches compute"},
    {"fgcse", GROUP_SCALARS, STAGE_IR, 4, OFF, "share like machine instructions across blocks"},
    {"fgcse-las", GROUP_SCALARS, STAGE_IR, 1, ON, "drop loads of what was just stored"},
    {"ftree-sink", GROUP_SCALARS, STAGE_IR, 2, OFF, "move work to where it is used"},
    {"ftree-reassoc", GROUP_SCALARS, STAGE_IR, 2, OFF, "regroup sums of integers"},
    {"ftree-slsr", GROUP_SCALARS, STAGE_IR, 1, OFF, "strength reduction in straight-line code"},
    {"ftree-ter", GROUP_SCALARS, STAGE_IR, 2, OFF, "compute a value just where it is used"},

    {"fif-conversion", GROUP_SELECTS, STAGE_IR, 5, OFF, "turn branches into conditional moves"},
    {"param.max-rtl-if-conversion-unpredictable-cost", GROUP_SELECTS, STAGE_IR, 4, VALUES("120", "10"), "work done to remove an uncertain branch"},
    {"param.predictable-branch-outcome", GROUP_SELECTS, STAGE_IR, 3, VALUES("15", "0"), "percent below which a branch is predictable"},

    {"fcrossjumping", GROUP_TAILS, STAGE_IR, 5, OFF, "share the like ends of blocks"},
    {"ftree-tail-merge", GROUP_TAILS, STAGE_IR, 3, OFF, "share like blocks"},
    {"param.max-goto-duplication-insns", GROUP_TAILS, STAGE_IR, 4, VALUES("40"), "size of a dispatch that is copied"},
    {"param.max-grow-copy-bb-insns", GROUP_TAILS, STAGE_IR, 3, VALUES("32", "1"), "size of a block copied during layout"},

    {"freorder-blocks-algorithm", GROUP_LAYOUT, STAGE_IR, 3, VALUES("simple"), "how blocks are ordered"},
    {"freorder-blocks-and-partition", GROUP_LAYOUT, STAGE_IR, 2, OFF, "move cold blocks out of hot functions"},

    {"falign-functions", GROUP_ALIGNMENT, STAGE_IR, 5, VALUES("64", "32"), "alignment of functions"},
    {"falign-loops", GROUP_ALIGNMENT, STAGE_IR, 6, VALUES("32", "64", "1"), "alignment of loops"},
    {"falign-jumps", GROUP_ALIGNMENT, STAGE_IR, 5, VALUES("32", "64", "1"), "alignment of jump targets"},
    {"param.align-threshold", GROUP_ALIGNMENT, STAGE_IR, 2, VALUES("2000", "10"), "rarity of a block that is still aligned"},

    {"fira-region", GROUP_REGISTERS, STAGE_IR, 3, VALUES("all", "one"), "where registers are allocated apart"},
    {"fira-algorithm", GROUP_REGISTERS, STAGE_IR, 2, VALUES("priority"), "how registers are allocated"},
    {"fira-loop-pressure", GROUP_REGISTERS, STAGE_IR, 2, ON, "hoist from loops only while registers last"},
    {"frename-registers", GROUP_REGISTERS, STAGE_IR, 3, EITHER, "use spare registers to break dependences"},
    {"flive-range-shrinkage", GROUP_REGISTERS, STAGE_IR, 2, ON, "shorten the lives of values"},
    {"fshrink-wrap", GROUP_REGISTERS, STAGE_IR, 1, OFF, "save registers only on paths that need it"},
    {"ftree-coalesce-vars", GROUP_REGISTERS, STAGE_IR, 2, OFF, "give copies of a value one register"},

    {"mtune", GROUP_SCHEDULING, STAGE_IR, 6, VALUES("znver3", "skylake", "alderlake", "icelake-server"), "the CPU whose costs are assumed; no new instructions"},
    {"fschedule-insns", GROUP_SCHEDULING, STAGE_IR, 3, ON, "schedule before registers are allocated", "fsched-pressure"},
    {"fschedule-insns2", GROUP_SCHEDULING, STAGE_IR, 3, OFF, "schedule after registers are allocated"},

    {"finline-small-functions", GROUP_INLINING, STAGE_IR, 0, OFF, "inline functions that seem smaller than their call", .since = 4},
    {"param.max-inline-insns-size", GROUP_INLINING, STAGE_IR, 0, VALUES("2", "5", "10"), "size of what is inlined when optimising for size", .since = 4},
    {"fipa-sra", GROUP_INLINING, STAGE_EARLY, 0, OFF, "pass the parts of a structure one by one", .since = 4},
    {"ftree-loop-optimize", GROUP_LOOPS, STAGE_IR, 0, OFF, "optimise loops at all", .since = 4},
    {"ftree-scev-cprop", GROUP_LOOPS, STAGE_IR, 0, OFF, "compute a loop's final values directly", .since = 4},
    {"ftree-dominator-opts", GROUP_BRANCHES, STAGE_IR, 0, OFF, "simplify by the tests that lead to a block", .since = 4},
    {"fthread-jumps", GROUP_BRANCHES, STAGE_EARLY, 0, OFF, "copy a block to skip a test", .since = 4},
    {"ftree-switch-conversion", GROUP_BRANCHES, STAGE_EARLY, 0, OFF, "turn a switch into a table of values", .since = 4},
    {"ftree-forwprop", GROUP_SCALARS, STAGE_EARLY, 0, OFF, "combine a value with its uses", .since = 4},
    {"param.min-crossjump-insns", GROUP_TAILS, STAGE_IR, 0, VALUES("1", "3"), "shortest end of a block that is shared", .since = 4},
    {"fcaller-saves", GROUP_REGISTERS, STAGE_IR, 0, OFF, "keep values in registers that calls overwrite", .since = 4},
    {"fsplit-wide-types", GROUP_REGISTERS, STAGE_IR, 0, OFF, "give each half of a wide value its own register", .since = 4},
};
// clang-format on

const KnobTable gcc_knobs = {specs, COUNT(specs)};
