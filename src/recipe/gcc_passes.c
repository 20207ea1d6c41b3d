// A name is that of one of GCC's passes, as -fdump-passes prints it. The values `on` and `off`
// spell -fenable-NAME and -fdisable-NAME for one function.
//
// GCC saves its ordinary flags with each function when the source is compiled, and the link cannot
// change them. It can still switch a pass. Only passes that a flag of gcc_knobs.c could switch for
// a whole file are listed, so GCC is never asked for a pipeline that it does not know.
#include "recipe/knobs.h"

#include "util/memory.h"

#define ON VALUES("on")
#define OFF VALUES("off")
#define EITHER VALUES("off", "on")

// clang-format off
static const KnobSpec specs[] = {
    {"rtl-loop2_unroll", GROUP_UNROLLING, STAGE_IR, 8, OFF, "unroll loops", .effects = KNOB_EFFECT_NONE},
    {"tree-cunroll", GROUP_UNROLLING, STAGE_IR, 6, OFF, "peel loops, and unroll short ones fully", .effects = KNOB_EFFECT_ROUNDING | KNOB_EFFECT_SLOWDOWN},
    {"tree-cunrolli", GROUP_UNROLLING, STAGE_IR, 3, OFF, "unroll short inner loops before the other passes", .effects = KNOB_EFFECT_ROUNDING | KNOB_EFFECT_SLOWDOWN},

    // The twin prepares loops in a form that only the vectoriser can finish.
    {"tree-vect", GROUP_VECTORS, STAGE_IR, 6, OFF, "vectorise loops", "tree-ifcvt", .effects = KNOB_EFFECT_ROUNDING | KNOB_EFFECT_BRANCHES | KNOB_EFFECT_SLOWDOWN},
    {"tree-slp1", GROUP_VECTORS, STAGE_IR, 6, OFF, "vectorise straight-line code", "tree-slp2", .effects = KNOB_EFFECT_ROUNDING | KNOB_EFFECT_SLOWDOWN},

    {"tree-ivopts", GROUP_LOOPS, STAGE_IR, 6, OFF, "choose a loop's counters and addresses", .effects = KNOB_EFFECT_SLOWDOWN},
    {"tree-unswitch", GROUP_LOOPS, STAGE_IR, 4, OFF, "copy a loop for each outcome of a fixed test", .effects = KNOB_EFFECT_ROUNDING | KNOB_EFFECT_SLOWDOWN},
    {"tree-ch2", GROUP_LOOPS, STAGE_IR, 3, OFF, "copy a loop's test to before it", "tree-ch_vect", .effects = KNOB_EFFECT_ROUNDING | KNOB_EFFECT_BRANCHES | KNOB_EFFECT_SLOWDOWN},
    {"tree-ldist", GROUP_LOOPS, STAGE_IR, 3, OFF, "split loops, and turn them into memset and memcpy", .effects = KNOB_EFFECT_CALLS | KNOB_EFFECT_SLOWDOWN},
    {"rtl-loop2_invariant", GROUP_LOOPS, STAGE_IR, 3, OFF, "move fixed values out of loops, into registers", .effects = KNOB_EFFECT_NONE},
    {"tree-aprefetch", GROUP_LOOPS, STAGE_IR, 2, ON, "prefetch what loops will read", .effects = KNOB_EFFECT_ROUNDING},

    {"tree-tracer", GROUP_BRANCHES, STAGE_IR, 7, EITHER, "copy blocks to straighten likely paths", .effects = KNOB_EFFECT_ROUNDING | KNOB_EFFECT_BRANCHES | KNOB_EFFECT_SLOWDOWN},
    {"tree-split-paths", GROUP_BRANCHES, STAGE_IR, 4, OFF, "copy a loop's end into its branches", .effects = KNOB_EFFECT_ROUNDING},
    {"tree-dom2", GROUP_BRANCHES, STAGE_IR, 3, OFF, "simplify by the tests that lead to a block", "tree-dom3", .effects = KNOB_EFFECT_ROUNDING},

    {"tree-pre", GROUP_SCALARS, STAGE_IR, 6, OFF, "remove partly redundant work", .effects = KNOB_EFFECT_ROUNDING | KNOB_EFFECT_BRANCHES},
    {"tree-sink1", GROUP_SCALARS, STAGE_IR, 3, OFF, "move work to where it is used", "tree-sink2", .effects = KNOB_EFFECT_ROUNDING},
    {"tree-reassoc1", GROUP_SCALARS, STAGE_IR, 3, OFF, "regroup sums of integers", "tree-reassoc2", .effects = KNOB_EFFECT_ROUNDING},
    {"tree-slsr", GROUP_SCALARS, STAGE_IR, 2, OFF, "strength reduction in straight-line code", .effects = KNOB_EFFECT_NONE},

    {"rtl-jump2", GROUP_TAILS, STAGE_IR, 5, OFF, "share the like ends of blocks", .effects = KNOB_EFFECT_NONE},

    // Cold blocks can be moved out only if the blocks are then put in order.
    {"rtl-bbro", GROUP_LAYOUT, STAGE_IR, 2, OFF, "order blocks by how often they run", "rtl-bbpart", .effects = KNOB_EFFECT_SECTIONS},

    {"rtl-rnreg", GROUP_REGISTERS, STAGE_IR, 4, EITHER, "use spare registers to break dependences", .effects = KNOB_EFFECT_NONE},
    {"rtl-web", GROUP_REGISTERS, STAGE_IR, 3, EITHER, "give each use of a variable its own register", .effects = KNOB_EFFECT_NONE},

    {"rtl-sched2", GROUP_SCHEDULING, STAGE_IR, 5, OFF, "schedule after registers are allocated", .effects = KNOB_EFFECT_NONE},
};
// clang-format on

const KnobTable gcc_pass_knobs = {specs, COUNT(specs)};
