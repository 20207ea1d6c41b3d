#include "llvm/pass_filter.h"

#include "llvm/cfg.h"
#include "llvm/internal.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// models/skim.safetensors has its weights in this order.
enum {
    INSTRUCTIONS,
    BLOCKS,
    LOOPS,
    ANY_LOOP,
    PHIS,
    LOADS,
    STORES,
    ALLOCAS,
    ADDRESSES,
    CALLS,
    INTRINSICS,
    TESTS,
    SELECTS,
    FLOATS,
    CASTS,
    OTHERS
};
_Static_assert(OTHERS + 1 == PASS_FILTER_FEATURES, "each feature has a name");

static int kind_of(LLVMValueRef instruction) {
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMPHI:
        return PHIS;
    case LLVMLoad:
        return LOADS;
    case LLVMStore:
        return STORES;
    case LLVMAlloca:
        return ALLOCAS;
    case LLVMGetElementPtr:
        return ADDRESSES;
    case LLVMCall:
    case LLVMInvoke:
        return LLVMIsAIntrinsicInst(instruction) ? INTRINSICS : CALLS;
    case LLVMICmp:
    case LLVMSwitch:
        return TESTS;
    case LLVMSelect:
        return SELECTS;
    case LLVMFAdd:
    case LLVMFSub:
    case LLVMFMul:
    case LLVMFDiv:
    case LLVMFCmp:
        return FLOATS;
    default:
        return LLVMIsACastInst(instruction) ? CASTS : OTHERS;
    }
}

static void describe(LLVMValueRef function, float features[PASS_FILTER_FEATURES]) {
    Cfg cfg;
    cfg_read(function, &cfg);
    int counts[PASS_FILTER_FEATURES] = {[BLOCKS] = cfg.count};
    for (int i = 0; i < cfg.count; i++)
        counts[LOOPS] += cfg.blocks[i].latch_count > 0;
    counts[ANY_LOOP] = counts[LOOPS] > 0;
    cfg_release(&cfg);
    EACH_INSTRUCTION (instruction, function) {
        counts[INSTRUCTIONS]++;
        counts[kind_of(instruction)]++;
    }
    for (int i = 0; i < PASS_FILTER_FEATURES; i++)
        features[i] = log1pf((float)counts[i]);
}

// The fingerprint changes with any instruction, operand or order, but not with flags or metadata.
static Hash fingerprint(LLVMValueRef function) {
    Hash hash = 0;
    EACH_INSTRUCTION (instruction, function) {
        hash = hash_number(hash, (uintptr_t)instruction);
        for (int i = LLVMGetNumOperands(instruction) - 1; i >= 0; i--)
            hash = hash_number(hash, (uintptr_t)LLVMGetOperand(instruction, (unsigned)i));
    }
    return hash;
}

static bool filter_function(Module *module, LLVMValueRef function, const Strings *words,
                            PassFilter filter, Error *error) {
    float features[PASS_FILTER_FEATURES];
    Buffer wanted = {0};
    bool ran = true;
    describe(function, features);
    for (int i = 0; ran && i < words->count; i++) {
        char *place = text_slice(words->items[i], strcspn(words->items[i], "="));
        const char *pipeline =
            words->items[i] + strlen(place) + (strchr(words->items[i], '=') != NULL);
        if (filter.learn) {
            Hash before = fingerprint(function);
            ran = ir_run(module, function, pipeline, error);
            filter.learn(filter.context, place, features, fingerprint(function) != before);
        } else if (filter.wants(filter.context, place, features)) {
            buffer_format(&wanted, "%s%s", wanted.size ? "," : "", pipeline);
        }
        free(place);
    }
    if (ran && wanted.size)
        ran = ir_run(module, function, wanted.data, error);
    buffer_release(&wanted);
    return ran;
}

bool pass_filter_run(Module *module, const char *passes, PassFilter filter, Error *error) {
    Strings words = {0};
    strings_split(&words, passes, " ");
    bool ran = true;
    EACH_FUNCTION (function, module->ir)
        if (ran && !LLVMIsDeclaration(function))
            ran = filter_function(module, function, &words, filter, error);
    strings_release(&words);
    return ran;
}
