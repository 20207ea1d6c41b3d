// Left out on purpose: force-vector-width and force-vector-interleave, which reorder
// floating-point sums; enable-gvn-sink, which is not deterministic; enable-loopinterchange and
// enable-newgvn, which are known to miscompile.
//
// Whatever moves or copies code before instructions are chosen has KNOB_EFFECT_ROUNDING, since it
// decides which operations meet, to be folded or fused.
#include "recipe/knobs.h"

#include "util/memory.h"

#define ON VALUES("true")
#define OFF VALUES("false")

// clang-format off
static const KnobSpec specs[] = {
    // Reports of wrong code against LLVM 23 (llvm-project#192616) were not confirmed for 22.
    {"polly", GROUP_LOOPS, STAGE_DRIVER, 2, VALUES("on"), "Polly's loop nest optimiser", .effects = KNOB_EFFECT_ROUNDING | KNOB_EFFECT_BRANCHES | KNOB_EFFECT_SLOWDOWN},
    {"unroll-loops", GROUP_UNROLLING, STAGE_DRIVER, 5, VALUES("off"), "loop unrolling", .effects = KNOB_EFFECT_ROUNDING | KNOB_EFFECT_SLOWDOWN},
    {"tune", GROUP_SCHEDULING, STAGE_DRIVER, 4, VALUES("znver3", "skylake", "alderlake", "znver5", "icelake-server"), "the CPU whose costs are assumed; no new instructions", .effects = KNOB_EFFECT_CALLS | KNOB_EFFECT_ROUNDING | KNOB_EFFECT_BRANCHES},

    {"hot-callsite-threshold", GROUP_INLINING, STAGE_IR, 8, VALUES("12000", "6000", "1000"), "size of what is inlined at hot calls", .effects = KNOB_EFFECT_CALLS | KNOB_EFFECT_ROUNDING | KNOB_EFFECT_SECTIONS},
    // Inlined code lands in its caller's section, and a helper that stays a call does not.
    {"inline-threshold", GROUP_INLINING, STAGE_IR, 8, VALUES("1000", "500", "2000", "100"), "size of what is inlined", .effects = KNOB_EFFECT_CALLS | KNOB_EFFECT_ROUNDING | KNOB_EFFECT_SLOWDOWN | KNOB_EFFECT_SECTIONS, .harmless = VALUES("1000", "500", "2000", "250")},
    {"inlinehint-threshold", GROUP_INLINING, STAGE_IR, 2, VALUES("1000", "3000"), "size of `inline` functions that are inlined", .effects = KNOB_EFFECT_CALLS | KNOB_EFFECT_ROUNDING | KNOB_EFFECT_SLOWDOWN | KNOB_EFFECT_SECTIONS, .harmless = VALUES("1000", "3000")},
    {"inline-cold-callsite-threshold", GROUP_INLINING, STAGE_IR, 1, VALUES("0", "250"), "size of what is inlined at cold calls", .effects = KNOB_EFFECT_CALLS | KNOB_EFFECT_ROUNDING | KNOB_EFFECT_SLOWDOWN | KNOB_EFFECT_SECTIONS, .harmless = VALUES("250")},
    {"inline-enable-cost-benefit-analysis", GROUP_INLINING, STAGE_IR, 7, OFF, "weigh a hot call's savings against its size", .effects = KNOB_EFFECT_CALLS | KNOB_EFFECT_ROUNDING | KNOB_EFFECT_SECTIONS},
    {"inline-savings-multiplier", GROUP_INLINING, STAGE_IR, 3, VALUES("64", "2"), "worth of the cycles that inlining saves", .effects = KNOB_EFFECT_CALLS | KNOB_EFFECT_ROUNDING | KNOB_EFFECT_SECTIONS},
    {"inline-call-penalty", GROUP_INLINING, STAGE_EARLY, 1, VALUES("5", "100"), "assumed cost of a call", .effects = KNOB_EFFECT_CALLS | KNOB_EFFECT_ROUNDING | KNOB_EFFECT_SECTIONS},
    {"inline-instr-cost", GROUP_INLINING, STAGE_EARLY, 1, VALUES("2", "10"), "assumed cost of an inlined instruction", .effects = KNOB_EFFECT_CALLS | KNOB_EFFECT_ROUNDING | KNOB_EFFECT_SLOWDOWN | KNOB_EFFECT_SECTIONS, .harmless = VALUES("2", "3")},
    // The rest of the function goes to .text, whatever section it was in.
    {"enable-partial-inlining", GROUP_INLINING, STAGE_IR, 1, ON, "inline the early exits of a function", .effects = KNOB_EFFECT_CALLS | KNOB_EFFECT_ROUNDING | KNOB_EFFECT_SECTIONS},
    {"pgso", GROUP_INLINING, STAGE_IR, 0, OFF, "optimise lukewarm code for size", .dormant = true, .effects = KNOB_EFFECT_CALLS | KNOB_EFFECT_ROUNDING | KNOB_EFFECT_BRANCHES},
    {"icp-max-prom", GROUP_INLINING, STAGE_IR, 1, VALUES("6", "1"), "targets tested before an indirect call", .effects = KNOB_EFFECT_CALLS | KNOB_EFFECT_ROUNDING | KNOB_EFFECT_SECTIONS},

    {"unroll-threshold", GROUP_UNROLLING, STAGE_IR, 3, VALUES("1000", "50", "3000"), "size of a fully unrolled loop", .effects = KNOB_EFFECT_ROUNDING | KNOB_EFFECT_SLOWDOWN, .harmless = VALUES("1000", "3000")},
    // Only an unrolled loop keeps in a register what one iteration stores for the next.
    {"unroll-partial-threshold", GROUP_UNROLLING, STAGE_IR, 3, VALUES("200", "0", "600"), "size of a partly unrolled loop", .effects = KNOB_EFFECT_ROUNDING | KNOB_EFFECT_SLOWDOWN, .harmless = VALUES("200", "600")},
    {"unroll-runtime", GROUP_UNROLLING, STAGE_IR, 4, VALUES("false", "true"), "unroll loops of unknown length", .effects = KNOB_EFFECT_ROUNDING | KNOB_EFFECT_SLOWDOWN, .harmless = VALUES("true")},
    {"unroll-max-count", GROUP_UNROLLING, STAGE_IR, 2, VALUES("2", "4", "8"), "most copies of a loop's body", .effects = KNOB_EFFECT_ROUNDING},
    {"unroll-runtime-multi-exit", GROUP_UNROLLING, STAGE_IR, 2, ON, "unroll loops with several exits", .effects = KNOB_EFFECT_ROUNDING},
    // The shape of a loop decides which of its conditional moves x86-cmov-converter takes.
    {"unroll-runtime-epilog", GROUP_UNROLLING, STAGE_IR, 1, VALUES("true", "false"), "left-over iterations run last", .effects = KNOB_EFFECT_ROUNDING | KNOB_EFFECT_BRANCHES},
    {"unroll-allow-peeling", GROUP_UNROLLING, STAGE_IR, 4, OFF, "peel a loop's first iterations", .effects = KNOB_EFFECT_ROUNDING},
    {"unroll-peel-max-count", GROUP_UNROLLING, STAGE_IR, 1, VALUES("2", "16"), "most iterations peeled", .effects = KNOB_EFFECT_ROUNDING},
    {"unroll-max-upperbound", GROUP_UNROLLING, STAGE_IR, 1, VALUES("32", "0"), "longest bounded loop that is fully unrolled", .effects = KNOB_EFFECT_ROUNDING},

    // A mask that stays one in a vector becomes a select in scalar code, and then perhaps a branch.
    {"vectorize-loops", GROUP_VECTORS, STAGE_IR, 8, OFF, "vectorise loops", .effects = KNOB_EFFECT_ROUNDING | KNOB_EFFECT_BRANCHES | KNOB_EFFECT_SLOWDOWN},
    {"vectorize-slp", GROUP_VECTORS, STAGE_IR, 7, OFF, "vectorise straight-line code", .effects = KNOB_EFFECT_ROUNDING | KNOB_EFFECT_BRANCHES | KNOB_EFFECT_SLOWDOWN},
    {"slp-threshold", GROUP_VECTORS, STAGE_IR, 2, VALUES("10", "-5"), "gain needed to vectorise straight-line code", .effects = KNOB_EFFECT_ROUNDING | KNOB_EFFECT_BRANCHES | KNOB_EFFECT_SLOWDOWN, .harmless = VALUES("-5")},
    {"force-target-max-vector-interleave", GROUP_VECTORS, STAGE_IR, 2, VALUES("1", "4", "8"), "most vector iterations run side by side", .effects = KNOB_EFFECT_ROUNDING | KNOB_EFFECT_BRANCHES | KNOB_EFFECT_SLOWDOWN, .harmless = VALUES("4", "8")},
    {"vectorizer-maximize-bandwidth", GROUP_VECTORS, STAGE_IR, 2, ON, "size vectors by their smallest elements", .effects = KNOB_EFFECT_ROUNDING | KNOB_EFFECT_BRANCHES},
    {"enable-epilogue-vectorization", GROUP_VECTORS, STAGE_IR, 1, OFF, "vectorise left-over iterations", .effects = KNOB_EFFECT_ROUNDING | KNOB_EFFECT_BRANCHES | KNOB_EFFECT_SLOWDOWN},
    {"enable-interleaved-mem-accesses", GROUP_VECTORS, STAGE_IR, 1, OFF, "vectorise strided loads and stores", .effects = KNOB_EFFECT_ROUNDING | KNOB_EFFECT_BRANCHES | KNOB_EFFECT_SLOWDOWN},
    {"vectorizer-min-trip-count", GROUP_VECTORS, STAGE_IR, 1, VALUES("64", "4"), "shortest loop that is vectorised", .effects = KNOB_EFFECT_ROUNDING | KNOB_EFFECT_BRANCHES | KNOB_EFFECT_SLOWDOWN, .harmless = VALUES("4")},

    {"rotation-max-header-size", GROUP_LOOPS, STAGE_IR, 2, VALUES("64", "0"), "size of a loop test that is copied", .effects = KNOB_EFFECT_ROUNDING | KNOB_EFFECT_BRANCHES | KNOB_EFFECT_SLOWDOWN, .harmless = VALUES("64")},
    {"unswitch-threshold", GROUP_LOOPS, STAGE_IR, 2, VALUES("400", "0"), "size of a loop copied for an invariant test", .effects = KNOB_EFFECT_ROUNDING | KNOB_EFFECT_BRANCHES | KNOB_EFFECT_SLOWDOWN, .harmless = VALUES("400")},
    // It can leave stale trip counts behind (llvm-project#212176), but no C source was found to
    // show it.
    {"enable-loop-flatten", GROUP_LOOPS, STAGE_IR, 1, ON, "merge nested loops", .effects = KNOB_EFFECT_ROUNDING},
    {"enable-loop-distribute", GROUP_LOOPS, STAGE_IR, 1, ON, "split loops so that a part vectorises", .effects = KNOB_EFFECT_ROUNDING},
    {"enable-loop-versioning-licm", GROUP_LOOPS, STAGE_IR, 1, ON, "copy a loop for pointers that do not overlap", .effects = KNOB_EFFECT_ROUNDING},
    {"disable-licm-promotion", GROUP_LOOPS, STAGE_IR, 1, ON, "keep a loop's variables in memory", .effects = KNOB_EFFECT_ROUNDING | KNOB_EFFECT_SLOWDOWN},
    {"replexitval", GROUP_LOOPS, STAGE_IR, 1, VALUES("never", "always"), "compute a loop's final values directly", .effects = KNOB_EFFECT_ROUNDING | KNOB_EFFECT_SLOWDOWN, .harmless = VALUES("always")},
    {"disable-lsr", GROUP_LOOPS, STAGE_MACHINE, 3, ON, "no strength reduction in loops", .effects = KNOB_EFFECT_NONE},
    {"lsr-insns-cost", GROUP_LOOPS, STAGE_MACHINE, 1, OFF, "strength reduction counts instructions", .effects = KNOB_EFFECT_NONE},

    {"jump-threading-threshold", GROUP_BRANCHES, STAGE_IR, 3, VALUES("30", "0", "100"), "size of a block copied to skip a test", .effects = KNOB_EFFECT_ROUNDING | KNOB_EFFECT_BRANCHES},
    // It makes a terminating state machine loop for ever (llvm-project#211090).
    {"enable-dfa-jump-thread", GROUP_BRANCHES, STAGE_IR, 0, ON, "thread jumps through state machines", .effects = KNOB_EFFECT_ROUNDING | KNOB_EFFECT_BRANCHES | KNOB_EFFECT_WRONG_CODE},
    {"disable-chr", GROUP_BRANCHES, STAGE_IR, 1, ON, "do not merge biased branches", .effects = KNOB_EFFECT_ROUNDING},
    {"min-jump-table-entries", GROUP_BRANCHES, STAGE_MACHINE, 3, VALUES("16", "1000", "2"), "fewest cases in a jump table", .effects = KNOB_EFFECT_SLOWDOWN, .harmless = VALUES("2")},
    {"switch-peel-threshold", GROUP_BRANCHES, STAGE_MACHINE, 2, VALUES("30", "101"), "share of a case that is tested first", .effects = KNOB_EFFECT_NONE},
    // At -1, `if (a & b)` tests each condition with a branch of its own.
    {"x86-br-merging-base-cost", GROUP_BRANCHES, STAGE_MACHINE, 2, VALUES("10", "-1"), "work done to join two conditions", .effects = KNOB_EFFECT_BRANCHES},

    {"enable-gvn-hoist", GROUP_SCALARS, STAGE_IR, 1, ON, "hoist what both branches compute", .effects = KNOB_EFFECT_ROUNDING},
    {"enable-pre", GROUP_SCALARS, STAGE_IR, 2, OFF, "remove partly redundant work", .effects = KNOB_EFFECT_ROUNDING},
    {"enable-load-pre", GROUP_SCALARS, STAGE_IR, 2, OFF, "remove partly redundant loads", .effects = KNOB_EFFECT_ROUNDING},
    {"instcombine-code-sinking", GROUP_SCALARS, STAGE_EARLY, 1, OFF, "move work to where it is used", .effects = KNOB_EFFECT_ROUNDING},
    {"simplifycfg-sink-common", GROUP_SCALARS, STAGE_EARLY, 1, OFF, "merge the like ends of branches", .effects = KNOB_EFFECT_ROUNDING | KNOB_EFFECT_BRANCHES},
    {"simplifycfg-hoist-common", GROUP_SCALARS, STAGE_EARLY, 1, OFF, "merge the like starts of branches", .effects = KNOB_EFFECT_ROUNDING | KNOB_EFFECT_BRANCHES},
    {"combiner-store-merging", GROUP_SCALARS, STAGE_MACHINE, 1, OFF, "merge neighbouring stores", .effects = KNOB_EFFECT_NONE},
    {"disable-constant-hoisting", GROUP_SCALARS, STAGE_MACHINE, 1, ON, "do not share large constants", .effects = KNOB_EFFECT_NONE},

    {"phi-node-folding-threshold", GROUP_SELECTS, STAGE_EARLY, 3, VALUES("8", "0", "20"), "work done early to remove a branch", "two-entry-phi-node-folding-threshold", .effects = KNOB_EFFECT_ROUNDING | KNOB_EFFECT_BRANCHES | KNOB_EFFECT_SLOWDOWN, .harmless = VALUES("8", "20")},
    {"disable-select-optimize", GROUP_SELECTS, STAGE_MACHINE, 3, OFF, "leave selects to the simpler heuristic", .effects = KNOB_EFFECT_ROUNDING | KNOB_EFFECT_BRANCHES},
    // These values of it and of force-mem-operand only keep conditional moves.
    {"x86-cmov-converter", GROUP_SELECTS, STAGE_MACHINE, 4, OFF, "turn conditional moves into branches", .effects = KNOB_EFFECT_NONE},
    {"x86-cmov-converter-force-all", GROUP_SELECTS, STAGE_MACHINE, 3, ON, "turn all conditional moves into branches", .effects = KNOB_EFFECT_BRANCHES | KNOB_EFFECT_SLOWDOWN},
    {"x86-cmov-converter-force-mem-operand", GROUP_SELECTS, STAGE_MACHINE, 1, OFF, "branch around conditional loads", .effects = KNOB_EFFECT_NONE},
    // It and early tail duplication join blocks before x86-machine-combiner regroups their sums.
    {"x86-early-ifcvt", GROUP_SELECTS, STAGE_MACHINE, 2, ON, "turn short branches into conditional moves", .effects = KNOB_EFFECT_ROUNDING},

    {"tail-dup-pred-size", GROUP_TAILS, STAGE_MACHINE, 6, VALUES("1000"), "fan-out of a dispatch that is copied", "tail-dup-succ-size", .effects = KNOB_EFFECT_ROUNDING},
    {"enable-tail-merge", GROUP_TAILS, STAGE_MACHINE, 6, OFF, "share the like ends of blocks", .effects = KNOB_EFFECT_NONE},
    {"tail-dup-size", GROUP_TAILS, STAGE_MACHINE, 3, VALUES("6", "12", "0"), "size of a block copied to save a jump", .effects = KNOB_EFFECT_ROUNDING},
    {"tail-dup-placement-threshold", GROUP_TAILS, STAGE_MACHINE, 3, VALUES("8", "20"), "size of a block copied during layout", "tail-dup-placement-aggressive-threshold", .effects = KNOB_EFFECT_NONE},
    {"tail-dup-placement", GROUP_TAILS, STAGE_MACHINE, 1, OFF, "copy blocks during layout", .effects = KNOB_EFFECT_NONE},

    {"enable-ext-tsp-block-placement", GROUP_LAYOUT, STAGE_MACHINE, 4, ON, "order blocks for fall-through and cache", .effects = KNOB_EFFECT_NONE},
    {"apply-ext-tsp-for-size", GROUP_LAYOUT, STAGE_MACHINE, 0, ON, "order blocks for the fewest jumps, in code that is optimised for size", .dormant = true, .effects = KNOB_EFFECT_NONE},
    {"force-precise-rotation-cost", GROUP_LAYOUT, STAGE_MACHINE, 3, ON, "choose a loop's top by frequencies", .effects = KNOB_EFFECT_NONE},
    {"loop-to-cold-block-ratio", GROUP_LAYOUT, STAGE_MACHINE, 2, VALUES("2", "50"), "rarity of a block moved out of its loop", .effects = KNOB_EFFECT_NONE},
    {"static-likely-prob", GROUP_LAYOUT, STAGE_MACHINE, 1, VALUES("60", "95"), "what counts as a likely branch", "profile-likely-prob", .effects = KNOB_EFFECT_NONE},
    {"enable-split-machine-functions", GROUP_LAYOUT, STAGE_MACHINE, 2, ON, "move cold blocks out of hot functions", .effects = KNOB_EFFECT_SECTIONS},

    {"align-all-nofallthru-blocks", GROUP_ALIGNMENT, STAGE_MACHINE, 6, VALUES("5", "4", "6"), "log2 alignment of jump targets", .effects = KNOB_EFFECT_NONE},
    {"align-all-functions", GROUP_ALIGNMENT, STAGE_MACHINE, 4, VALUES("6", "5"), "log2 alignment of functions", .effects = KNOB_EFFECT_NONE},
    {"x86-experimental-pref-innermost-loop-alignment", GROUP_ALIGNMENT, STAGE_MACHINE, 5, VALUES("6", "5", "0"), "log2 alignment of inner loops", .effects = KNOB_EFFECT_NONE},
    {"x86-branches-within-32B-boundaries", GROUP_ALIGNMENT, STAGE_MACHINE, 3, ON, "keep branches off 32-byte boundaries", .effects = KNOB_EFFECT_NONE},

    // It trusts a callee across the PLT, and can crash the compiler on `long double`
    // (llvm-project#196864).
    {"enable-ipra", GROUP_REGISTERS, STAGE_MACHINE, 2, ON, "allocate registers across calls", .effects = KNOB_EFFECT_REGISTERS},
    {"split-spill-mode", GROUP_REGISTERS, STAGE_MACHINE, 2, VALUES("size", "default"), "how live ranges are split", .effects = KNOB_EFFECT_NONE},
    {"regalloc-csr-first-time-cost", GROUP_REGISTERS, STAGE_MACHINE, 2, VALUES("10", "100"), "assumed cost of a callee-saved register", .effects = KNOB_EFFECT_NONE},
    {"greedy-reverse-local-assignment", GROUP_REGISTERS, STAGE_MACHINE, 1, ON, "assign short ranges first", .effects = KNOB_EFFECT_NONE},
    {"enable-shrink-wrap", GROUP_REGISTERS, STAGE_MACHINE, 1, OFF, "save registers only on paths that need it", .effects = KNOB_EFFECT_NONE},
    {"sink-insts-to-avoid-spills", GROUP_REGISTERS, STAGE_MACHINE, 1, ON, "move work back into loops to free registers", .effects = KNOB_EFFECT_NONE},
    {"disable-machine-licm", GROUP_REGISTERS, STAGE_MACHINE, 3, ON, "do not hoist machine code from loops", .effects = KNOB_EFFECT_NONE},
    {"disable-machine-sink", GROUP_REGISTERS, STAGE_MACHINE, 3, ON, "do not sink machine code", .effects = KNOB_EFFECT_NONE},
    {"disable-machine-cse", GROUP_REGISTERS, STAGE_MACHINE, 1, ON, "do not share like machine instructions", .effects = KNOB_EFFECT_NONE},

    {"enable-misched", GROUP_SCHEDULING, STAGE_MACHINE, 2, OFF, "schedule before registers are allocated", .effects = KNOB_EFFECT_NONE},
    {"misched-prera-direction", GROUP_SCHEDULING, STAGE_MACHINE, 2, VALUES("topdown", "bidirectional"), "direction of scheduling", .effects = KNOB_EFFECT_NONE},
    {"post-RA-scheduler", GROUP_SCHEDULING, STAGE_MACHINE, 1, ON, "schedule after registers are allocated", .effects = KNOB_EFFECT_NONE},
    // It regroups floating-point operations only where the flags allow that.
    {"x86-machine-combiner", GROUP_SCHEDULING, STAGE_MACHINE, 1, OFF, "shorten chains of dependent instructions", .effects = KNOB_EFFECT_ROUNDING},
    {"disable-x86-lea-opt", GROUP_SCHEDULING, STAGE_MACHINE, 1, ON, "do not share address computations", .effects = KNOB_EFFECT_NONE},

    {"fold", GROUP_LAYOUT, STAGE_DRIVER, 0, VALUES("on"), "have lld fold like code whose address is not taken, and the ends of strings", .effects = KNOB_EFFECT_SECTIONS},
    // It keeps one function's alias types for both, which full LTO then miscompiles, and it ignores
    // KCFI types (llvm-project#217629).
    {"merge-functions", GROUP_INLINING, STAGE_DRIVER, 0, VALUES("on"), "keep one of several like functions", .effects = KNOB_EFFECT_CALLS | KNOB_EFFECT_HARDENING | KNOB_EFFECT_SECTIONS | KNOB_EFFECT_WRONG_CODE},
    // Its functions go to .text, and end in a bare `ret` even under -mfunction-return.
    {"enable-machine-outliner", GROUP_TAILS, STAGE_MACHINE, 0, VALUES("always", "never"), "make functions of repeated machine code", .effects = KNOB_EFFECT_CALLS | KNOB_EFFECT_SLOWDOWN | KNOB_EFFECT_HARDENING | KNOB_EFFECT_SECTIONS, .harmless = VALUES("never")},
    {"machine-outliner-reruns", GROUP_TAILS, STAGE_MACHINE, 0, VALUES("1", "3"), "further rounds of outlining", .effects = KNOB_EFFECT_CALLS | KNOB_EFFECT_HARDENING | KNOB_EFFECT_SECTIONS},
    {"outliner-benefit-threshold", GROUP_TAILS, STAGE_MACHINE, 0, VALUES("4", "12", "30"), "saving needed to outline machine code", .effects = KNOB_EFFECT_CALLS | KNOB_EFFECT_HARDENING | KNOB_EFFECT_SECTIONS},
    // It keeps one region's alias types for all, which full LTO then miscompiles.
    {"ir-outliner", GROUP_TAILS, STAGE_IR, 0, ON, "make functions of repeated code before it is generated", .effects = KNOB_EFFECT_CALLS | KNOB_EFFECT_ROUNDING | KNOB_EFFECT_SLOWDOWN | KNOB_EFFECT_SECTIONS | KNOB_EFFECT_WRONG_CODE},
    {"tail-merge-size", GROUP_TAILS, STAGE_MACHINE, 0, VALUES("1", "2"), "shortest end of a block that is shared", .effects = KNOB_EFFECT_NONE},
    {"greedy-regclass-priority-trumps-globalness", GROUP_REGISTERS, STAGE_MACHINE, 0, ON, "assign scarce registers first", .effects = KNOB_EFFECT_NONE},
    {"skim", GROUP_PIPELINE, STAGE_DRIVER, 0, VALUES("on", "off"), "run a pass only on the functions where a model expects it to matter", .effects = KNOB_EFFECT_CALLS | KNOB_EFFECT_ROUNDING | KNOB_EFFECT_BRANCHES | KNOB_EFFECT_SLOWDOWN, .harmless = VALUES("off")},
    // The C library's checks of buffers need the optimiser.
    {"passes", GROUP_PIPELINE, STAGE_DRIVER, 0, VALUES("off"), "run only the passes that correct code needs", .effects = KNOB_EFFECT_CALLS | KNOB_EFFECT_ROUNDING | KNOB_EFFECT_BRANCHES | KNOB_EFFECT_SLOWDOWN | KNOB_EFFECT_HARDENING},
    {"split-threshold-for-reg-with-hint", GROUP_REGISTERS, STAGE_MACHINE, 2, VALUES("25", "100"), "weight of keeping a value in its preferred register", .effects = KNOB_EFFECT_NONE},
    {"regalloc-eviction-max-interference-cutoff", GROUP_REGISTERS, STAGE_MACHINE, 1, VALUES("3", "50"), "most values that one may evict from a register", .effects = KNOB_EFFECT_NONE},
    {"enable-split-loopiv-heuristic", GROUP_REGISTERS, STAGE_MACHINE, 1, OFF, "weigh a loop's counter more when splitting", .effects = KNOB_EFFECT_NONE},
    // It turns many selects into branches, those made from masks among them.
    {"fast-isel", GROUP_SCHEDULING, STAGE_MACHINE, 0, VALUES("true", "false"), "choose instructions quickly rather than well", .effects = KNOB_EFFECT_ROUNDING | KNOB_EFFECT_BRANCHES | KNOB_EFFECT_SLOWDOWN, .harmless = VALUES("false")},
    {"optimize-regalloc", GROUP_REGISTERS, STAGE_MACHINE, 0, VALUES("false", "true"), "allocate registers with care", .effects = KNOB_EFFECT_SLOWDOWN, .harmless = VALUES("true")},
};
// clang-format on

const KnobTable clang_knobs = {specs, COUNT(specs)};
