// Left out on purpose: dropping unwind tables and frame pointers, which debuggers, exceptions and
// thread cancellation need; merging all constants and folding all like code, which give two things
// one address; packed relocations, which older C libraries cannot load.
#include "recipe/knobs.h"

#include "util/memory.h"
#include "util/text.h"

// clang-format off
static const Priority of_bytes[] = {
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
};

static const Priority of_seconds[] = {
    {"opt", 5, VALUES("1", "2", "3")},
    {"bare", 7}, {"cold", 7}, {"skim", 7}, {"fast-isel", 7}, {"optimize-regalloc", 5}, {"inline-threshold", 6, VALUES("45", "15", "100", "250")},
    {"unroll-loops", 5}, {"vectorize-loops", 4}, {"vectorize-slp", 5}, {"disable-lsr", 3}, {"enable-misched", 3},
    {"funswitch-loops", 4}, {"fpeel-loops", 4}, {"fipa-cp-clone", 3}, {"ftree-loop-vectorize", 4}, {"ftree-slp-vectorize", 4},
    {"finline-small-functions", 5}, {"ftree-pre", 4}, {"fgcse", 4}, {"fschedule-insns2", 5},

    // These save nothing and cost nothing, and can win back what hot code loses by being moved.
    {"align-all-functions", 2}, {"align-all-nofallthru-blocks", 2}, {"x86-branches-within-32B-boundaries", 2},
    {"falign-functions", 2}, {"falign-jumps", 2},
};
// clang-format on

const Priority *priority_named(Saving saving, const char *name) {
    const Priority *priorities = saving == SAVING_BYTES ? of_bytes : of_seconds;
    for (int i = 0; i < (saving == SAVING_BYTES ? COUNT(of_bytes) : COUNT(of_seconds)); i++)
        if (text_equal(priorities[i].name, name))
            return &priorities[i];
    return NULL;
}

bool priority_has(const char *name, const char *value) {
    for (Saving saving = 0; saving < SAVING_COUNT; saving++) {
        const Priority *priority = priority_named(saving, name);
        if (priority && priority->values && text_among(value, priority->values))
            return true;
    }
    return false;
}
