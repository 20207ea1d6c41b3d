// Left out on purpose: force-vector-width and force-vector-interleave, which reorder
// floating-point sums; enable-gvn-sink, which is not deterministic; enable-loopinterchange and
// enable-newgvn, which are known to miscompile.
#include "recipe/knobs.h"

#include "base/memory.h"

#define ON VALUES("true")
#define OFF VALUES("false")

// clang-format off
static const KnobSpec specs[] = {
    {"polly", GROUP_LOOPS, STAGE_DRIVER, 2, VALUES("on"), "Polly's loop nest optimiser"},
    {"unroll-loops", GROUP_UNROLLING, STAGE_DRIVER, 5, VALUES("off"), "loop unrolling"},
    {"tune", GROUP_SCHEDULING, STAGE_DRIVER, 4, VALUES("znver3", "skylake", "alderlake", "znver5", "icelake-server"), "the CPU whose costs are assumed; no new instructions"},

    {"hot-callsite-threshold", GROUP_INLINING, STAGE_IR, 8, VALUES("12000", "6000", "1000"), "size of what is inlined at hot calls"},
    {"inline-threshold", GROUP_INLINING, STAGE_IR, 8, VALUES("1000", "500", "2000", "100"), "size of what is inlined"},
    {"inlinehint-threshold", GROUP_INLINING, STAGE_IR, 2, VALUES("1000", "3000"), "size of `inline` functions that are inlined"},
    {"inline-cold-callsite-threshold", GROUP_INLINING, STAGE_IR, 1, VALUES("0", "250"), "size of what is inlined at cold calls"},
    {"inline-enable-cost-benefit-analysis", GROUP_INLINING, STAGE_IR, 7, OFF, "weigh a hot call's savings against its size"},
    {"inline-savings-multiplier", GROUP_INLINING, STAGE_IR, 3, VALUES("64", "2"), "worth of the cycles that inlining saves"},
    {"inline-call-penalty", GROUP_INLINING, STAGE_EARLY, 1, VALUES("5", "100"), "assumed cost of a call"},
    {"inline-instr-cost", GROUP_INLINING, STAGE_EARLY, 1, VALUES("2", "10"), "assumed cost of an inlined instruction"},
    {"enable-partial-inlining", GROUP_INLINING, STAGE_IR, 1, ON, "inline the early exits of a function"},
    {"pgso", GROUP_INLINING, STAGE_IR, 2, OFF, "optimise lukewarm code for size"},
    {"icp-max-prom", GROUP_INLINING, STAGE_IR, 1, VALUES("6", "1"), "targets tested before an indirect call"},

    {"unroll-threshold", GROUP_UNROLLING, STAGE_IR, 3, VALUES("1000", "50", "3000"), "size of a fully unrolled loop"},
    {"unroll-partial-threshold", GROUP_UNROLLING, STAGE_IR, 3, VALUES("200", "0", "600"), "size of a partly unrolled loop"},
    {"unroll-runtime", GROUP_UNROLLING, STAGE_IR, 4, VALUES("false", "true"), "unroll loops of unknown length"},
    {"unroll-max-count", GROUP_UNROLLING, STAGE_IR, 2, VALUES("2", "4", "8"), "most copies of a loop's body"},
    {"unroll-runtime-multi-exit", GROUP_UNROLLING, STAGE_IR, 2, ON, "unroll loops with several exits"},
    {"unroll-runtime-epilog", GROUP_UNROLLING, STAGE_IR, 1, VALUES("true", "false"), "left-over iterations run last"},
    {"unroll-allow-peeling", GROUP_UNROLLING, STAGE_IR, 4, OFF, "peel a loop's first iterations"},
    {"unroll-peel-max-count", GROUP_UNROLLING, STAGE_IR, 1, VALUES("2", "16"), "most iterations peeled"},
    {"unroll-max-upperbound", GROUP_UNROLLING, STAGE_IR, 1, VALUES("32", "0"), "longest bounded loop that is fully unrolled"},

    {"vectorize-loops", GROUP_VECTORS, STAGE_IR, 8, OFF, "vectorise loops"},
    {"vectorize-slp", GROUP_VECTORS, STAGE_IR, 7, OFF, "vectorise straight-line code"},
    {"slp-threshold", GROUP_VECTORS, STAGE_IR, 2, VALUES("10", "-5"), "gain needed to vectorise straight-line code"},
    {"force-target-max-vector-interleave", GROUP_VECTORS, STAGE_IR, 2, VALUES("1", "4", "8"), "most vector iterations run side by side"},
    {"vectorizer-maximize-bandwidth", GROUP_VECTORS, STAGE_IR, 2, ON, "size vectors by their smallest elements"},
    {"enable-epilogue-vectorization", GROUP_VECTORS, STAGE_IR, 1, OFF, "vectorise left-over iterations"},
    {"enable-interleaved-mem-accesses", GROUP_VECTORS, STAGE_IR, 1, OFF, "vectorise strided loads and stores"},
    {"vectorizer-min-trip-count", GROUP_VECTORS, STAGE_IR, 1, VALUES("64", "4"), "shortest loop that is vectorised"},

    {"rotation-max-header-size", GROUP_LOOPS, STAGE_IR, 2, VALUES("64", "0"), "size of a loop test that is copied"},
    {"unswitch-threshold", GROUP_LOOPS, STAGE_IR, 2, VALUES("400", "0"), "size of a loop copied for an invariant test"},
    {"enable-loop-flatten", GROUP_LOOPS, STAGE_IR, 1, ON, "merge nested loops"},
    {"enable-loop-distribute", GROUP_LOOPS, STAGE_IR, 1, ON, "split loops so that a part vectorises"},
    {"enable-loop-versioning-licm", GROUP_LOOPS, STAGE_IR, 1, ON, "copy a loop for pointers that do not overlap"},
    {"disable-licm-promotion", GROUP_LOOPS, STAGE_IR, 1, ON, "keep a loop's variables in memory"},
    {"replexitval", GROUP_LOOPS, STAGE_IR, 1, VALUES("never", "always"), "compute a loop's final values directly"},
    {"disable-lsr", GROUP_LOOPS, STAGE_MACHINE, 3, ON, "no strength reduction in loops"},
    {"lsr-insns-cost", GROUP_LOOPS, STAGE_MACHINE, 1, OFF, "strength reduction counts instructions"},

    {"jump-threading-threshold", GROUP_BRANCHES, STAGE_IR, 3, VALUES("30", "0", "100"), "size of a block copied to skip a test"},
    {"enable-dfa-jump-thread", GROUP_BRANCHES, STAGE_IR, 2, ON, "thread jumps through state machines"},
    {"disable-chr", GROUP_BRANCHES, STAGE_IR, 1, ON, "do not merge biased branches"},
    {"min-jump-table-entries", GROUP_BRANCHES, STAGE_MACHINE, 3, VALUES("16", "1000", "2"), "fewest cases in a jump table"},
    {"switch-peel-threshold", GROUP_BRANCHES, STAGE_MACHINE, 2, VALUES("30", "101"), "share of a case that is tested first"},
    {"x86-br-merging-base-cost", GROUP_BRANCHES, STAGE_MACHINE, 2, VALUES("10", "-1"), "work done to join two conditions"},

    {"enable-gvn-hoist", GROUP_SCALARS, STAGE_IR, 1, ON, "hoist what both branches compute"},
    {"enable-pre", GROUP_SCALARS, STAGE_IR, 2, OFF, "remove partly redundant work"},
    {"enable-load-pre", GROUP_SCALARS, STAGE_IR, 2, OFF, "remove partly redundant loads"},
    {"instcombine-code-sinking", GROUP_SCALARS, STAGE_EARLY, 1, OFF, "move work to where it is used"},
    {"simplifycfg-sink-common", GROUP_SCALARS, STAGE_EARLY, 1, OFF, "merge the like ends of branches"},
    {"simplifycfg-hoist-common", GROUP_SCALARS, STAGE_EARLY, 1, OFF, "merge the like starts of branches"},
    {"combiner-store-merging", GROUP_SCALARS, STAGE_MACHINE, 1, OFF, "merge neighbouring stores"},
    {"disable-constant-hoisting", GROUP_SCALARS, STAGE_MACHINE, 1, ON, "do not share large constants"},

    {"phi-node-folding-threshold", GROUP_SELECTS, STAGE_EARLY, 3, VALUES("8", "0", "20"), "work done early to remove a branch", "two-entry-phi-node-folding-threshold"},
    {"disable-select-optimize", GROUP_SELECTS, STAGE_MACHINE, 3, OFF, "leave selects to the simpler heuristic"},
    {"x86-cmov-converter", GROUP_SELECTS, STAGE_MACHINE, 4, OFF, "turn conditional moves into branches"},
    {"x86-cmov-converter-force-all", GROUP_SELECTS, STAGE_MACHINE, 3, ON, "turn all conditional moves into branches"},
    {"x86-cmov-converter-force-mem-operand", GROUP_SELECTS, STAGE_MACHINE, 1, OFF, "branch around conditional loads"},
    {"x86-early-ifcvt", GROUP_SELECTS, STAGE_MACHINE, 2, ON, "turn short branches into conditional moves"},

    {"tail-dup-pred-size", GROUP_TAILS, STAGE_MACHINE, 6, VALUES("1000"), "fan-out of a dispatch that is copied", "tail-dup-succ-size"},
    {"enable-tail-merge", GROUP_TAILS, STAGE_MACHINE, 6, OFF, "share the like ends of blocks"},
    {"tail-dup-size", GROUP_TAILS, STAGE_MACHINE, 3, VALUES("6", "12", "0"), "size of a block copied to save a jump"},
    {"tail-dup-placement-threshold", GROUP_TAILS, STAGE_MACHINE, 3, VALUES("8", "20"), "size of a block copied during layout", "tail-dup-placement-aggressive-threshold"},
    {"tail-dup-placement", GROUP_TAILS, STAGE_MACHINE, 1, OFF, "copy blocks during layout"},

    {"enable-ext-tsp-block-placement", GROUP_LAYOUT, STAGE_MACHINE, 4, ON, "order blocks for fall-through and cache"},
    {"apply-ext-tsp-for-size", GROUP_LAYOUT, STAGE_MACHINE, 0, ON, "order blocks for the fewest jumps, in code that is optimised for size"},
    {"force-precise-rotation-cost", GROUP_LAYOUT, STAGE_MACHINE, 3, ON, "choose a loop's top by frequencies"},
    {"loop-to-cold-block-ratio", GROUP_LAYOUT, STAGE_MACHINE, 2, VALUES("2", "50"), "rarity of a block moved out of its loop"},
    {"static-likely-prob", GROUP_LAYOUT, STAGE_MACHINE, 1, VALUES("60", "95"), "what counts as a likely branch", "profile-likely-prob"},
    {"enable-split-machine-functions", GROUP_LAYOUT, STAGE_MACHINE, 2, ON, "move cold blocks out of hot functions"},

    {"align-all-nofallthru-blocks", GROUP_ALIGNMENT, STAGE_MACHINE, 6, VALUES("5", "4", "6"), "log2 alignment of jump targets"},
    {"align-all-functions", GROUP_ALIGNMENT, STAGE_MACHINE, 4, VALUES("6", "5"), "log2 alignment of functions"},
    {"x86-experimental-pref-innermost-loop-alignment", GROUP_ALIGNMENT, STAGE_MACHINE, 5, VALUES("6", "5", "0"), "log2 alignment of inner loops"},
    {"x86-branches-within-32B-boundaries", GROUP_ALIGNMENT, STAGE_MACHINE, 3, ON, "keep branches off 32-byte boundaries"},

    {"enable-ipra", GROUP_REGISTERS, STAGE_MACHINE, 2, ON, "allocate registers across calls"},
    {"split-spill-mode", GROUP_REGISTERS, STAGE_MACHINE, 2, VALUES("size", "default"), "how live ranges are split"},
    {"regalloc-csr-first-time-cost", GROUP_REGISTERS, STAGE_MACHINE, 2, VALUES("10", "100"), "assumed cost of a callee-saved register"},
    {"greedy-reverse-local-assignment", GROUP_REGISTERS, STAGE_MACHINE, 1, ON, "assign short ranges first"},
    {"enable-shrink-wrap", GROUP_REGISTERS, STAGE_MACHINE, 1, OFF, "save registers only on paths that need it"},
    {"sink-insts-to-avoid-spills", GROUP_REGISTERS, STAGE_MACHINE, 1, ON, "move work back into loops to free registers"},
    {"disable-machine-licm", GROUP_REGISTERS, STAGE_MACHINE, 3, ON, "do not hoist machine code from loops"},
    {"disable-machine-sink", GROUP_REGISTERS, STAGE_MACHINE, 3, ON, "do not sink machine code"},
    {"disable-machine-cse", GROUP_REGISTERS, STAGE_MACHINE, 1, ON, "do not share like machine instructions"},

    {"enable-misched", GROUP_SCHEDULING, STAGE_MACHINE, 2, OFF, "schedule before registers are allocated"},
    {"misched-prera-direction", GROUP_SCHEDULING, STAGE_MACHINE, 2, VALUES("topdown", "bidirectional"), "direction of scheduling"},
    {"post-RA-scheduler", GROUP_SCHEDULING, STAGE_MACHINE, 1, ON, "schedule after registers are allocated"},
    {"x86-machine-combiner", GROUP_SCHEDULING, STAGE_MACHINE, 1, OFF, "shorten chains of dependent instructions"},
    {"disable-x86-lea-opt", GROUP_SCHEDULING, STAGE_MACHINE, 1, ON, "do not share address computations"},

    {"fold", GROUP_LAYOUT, STAGE_DRIVER, 0, VALUES("on"), "have lld fold like code whose address is not taken, and the ends of strings", .since = 4},
    {"merge-functions", GROUP_INLINING, STAGE_DRIVER, 0, VALUES("on"), "keep one of several like functions", .since = 4},
    {"enable-machine-outliner", GROUP_TAILS, STAGE_MACHINE, 0, VALUES("always", "never"), "make functions of repeated machine code", .since = 4},
    {"machine-outliner-reruns", GROUP_TAILS, STAGE_MACHINE, 0, VALUES("1", "3"), "further rounds of outlining", .since = 4},
    {"outliner-benefit-threshold", GROUP_TAILS, STAGE_MACHINE, 0, VALUES("4", "12", "30"), "saving needed to outline machine code", .since = 4},
    {"ir-outliner", GROUP_TAILS, STAGE_IR, 0, ON, "make functions of repeated code before it is generated", .since = 4},
    {"tail-merge-size", GROUP_TAILS, STAGE_MACHINE, 0, VALUES("1", "2"), "shortest end of a block that is shared", .since = 4},
    {"greedy-regclass-priority-trumps-globalness", GROUP_REGISTERS, STAGE_MACHINE, 0, ON, "assign scarce registers first", .since = 4},
    {"skim", GROUP_PIPELINE, STAGE_DRIVER, 0, VALUES("on", "off"), "run a pass only on the functions where a model expects it to matter", .since = 4},
    {"passes", GROUP_PIPELINE, STAGE_DRIVER, 0, VALUES("off"), "run only the passes that correct code needs", .since = 5},
    {"split-threshold-for-reg-with-hint", GROUP_REGISTERS, STAGE_MACHINE, 2, VALUES("25", "100"), "weight of keeping a value in its preferred register", .since = 4},
    {"regalloc-eviction-max-interference-cutoff", GROUP_REGISTERS, STAGE_MACHINE, 1, VALUES("3", "50"), "most values that one may evict from a register", .since = 4},
    {"enable-split-loopiv-heuristic", GROUP_REGISTERS, STAGE_MACHINE, 1, OFF, "weigh a loop's counter more when splitting", .since = 4},
    {"fast-isel", GROUP_SCHEDULING, STAGE_MACHINE, 0, VALUES("true", "false"), "choose instructions quickly rather than well", .since = 4},
    {"optimize-regalloc", GROUP_REGISTERS, STAGE_MACHINE, 0, VALUES("false", "true"), "allocate registers with care", .since = 4},
};
// clang-format on

const KnobTable clang_knobs = {specs, COUNT(specs)};
