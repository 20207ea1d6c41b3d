#include "llvm/features.h"

#include "util/memory.h"
#include "llvm/ir2vec.h"

#include <stdlib.h>
#include <string.h>

#define SEARCH_STATS(features, name) ((features)->autophase[AUTOPHASE_##name])

typedef struct {
    Cfg flow;
    Walk walk;
    int *entries; // edges into each block, from unreachable ones too
} Body;

static void body_read(LLVMValueRef function, bool with_flow, Granularity granularity, Body *body) {
    cfg_read(function, &body->flow);
    walk_read(&body->flow, with_flow, granularity == GRANULARITY_BLOCK, &body->walk);
    body->entries = memory_new((size_t)body->flow.count, sizeof(int));
    for (const Block *block = body->flow.blocks; block < body->flow.blocks + body->flow.count;
         block++)
        for (unsigned i = 0; i < LLVMGetNumSuccessors(block->terminator); i++)
            body->entries[cfg_index(&body->flow, LLVMGetSuccessor(block->terminator, i))]++;
}

static void body_release(Body *body) {
    free(body->entries);
    walk_release(&body->walk);
    cfg_release(&body->flow);
}

static void count_constant(LLVMValueRef operand, Features *features) {
    LLVMTypeRef type = LLVMTypeOf(operand);
    if (LLVMGetTypeKind(type) != LLVMIntegerTypeKind)
        return;
    SEARCH_STATS(features, const32Bit) += LLVMGetIntTypeWidth(type) == 32;
    SEARCH_STATS(features, const64Bit) += LLVMGetIntTypeWidth(type) == 64;
    SEARCH_STATS(features, numConstZeroes) += LLVMIsNull(operand) != 0;
    SEARCH_STATS(features, numConstOnes) += operand == LLVMConstInt(type, 1, false);
}

static void count_instruction(LLVMValueRef instruction, Features *features) {
    features->instcount[TOTALS + entity_of_opcode(instruction)]++;
    bool constant = false;
    for (int i = LLVMGetNumOperands(instruction) - 1; i >= 0; i--) {
        LLVMValueRef operand = LLVMGetOperand(instruction, (unsigned)i);
        constant |= LLVMIsConstant(operand) != 0;
        if (LLVMIsAConstantInt(operand))
            count_constant(operand, features);
    }
    SEARCH_STATS(features, binaryConstArg) += constant && LLVMIsABinaryOperator(instruction);
    SEARCH_STATS(features, testUnary) += LLVMIsAUnaryInstruction(instruction) != NULL;
    SEARCH_STATS(features, returnInt) +=
        LLVMIsACallInst(instruction) && LLVMIsAFunction(LLVMGetCalledValue(instruction)) &&
        LLVMGetTypeKind(LLVMTypeOf(instruction)) == LLVMIntegerTypeKind;
}

static void count_edges(const Body *body, int index, Features *features) {
    LLVMValueRef terminator = body->flow.blocks[index].terminator;
    int in = body->entries[index], out = (int)LLVMGetNumSuccessors(terminator);
    for (int i = 0; out > 1 && i < out; i++)
        SEARCH_STATS(features, CriticalCount) +=
            body->entries[cfg_index(&body->flow, LLVMGetSuccessor(terminator, (unsigned)i))] > 1;
    SEARCH_STATS(features, NumEdges) += out;
    SEARCH_STATS(features, UncondBranches) +=
        out == 1 && LLVMGetInstructionOpcode(terminator) == LLVMBr;
    SEARCH_STATS(features, oneSuccessor) += out == 1;
    SEARCH_STATS(features, twoSuccessor) += out == 2;
    SEARCH_STATS(features, onePred) += in == 1;
    SEARCH_STATS(features, twoPred) += in == 2;
    SEARCH_STATS(features, morePreds) += in > 2;
    SEARCH_STATS(features, onePredOneSuc) += in == 1 && out == 1;
    SEARCH_STATS(features, onePredTwoSuc) += in == 1 && out == 2;
    SEARCH_STATS(features, twoPredOneSuc) += in == 2 && out == 1;
    SEARCH_STATS(features, twoEach) += in == 2 && out == 2;
}

static void count_block(const Block *block, Features *features) {
    unsigned phis = 0, incoming = 0;
    for (LLVMValueRef at = block->terminator; at; at = LLVMGetPreviousInstruction(at)) {
        count_instruction(at, features);
        phis += LLVMIsAPHINode(at) != NULL;
        incoming += LLVMIsAPHINode(at) ? LLVMCountIncoming(at) : 0;
    }
    features->instcount[TOTAL_BLOCKS]++;
    features->instcount[TOTAL_INSTRUCTIONS] += block->size;
    SEARCH_STATS(features, BBNoPhi) += phis == 0;
    SEARCH_STATS(features, BeginPhi) += phis > 0;
    SEARCH_STATS(features, BB03Phi) += phis > 0 && phis <= 3;
    SEARCH_STATS(features, BBHiPhi) += phis > 3;
    SEARCH_STATS(features, ArgsPhi) += incoming;
    SEARCH_STATS(features, BBNumArgsLo) += incoming > 0 && incoming <= 5;
    SEARCH_STATS(features, BBNumArgsHi) += incoming > 5;
    SEARCH_STATS(features, BlockLow) += block->size < 15;
    SEARCH_STATS(features, BlockMid) += block->size >= 15 && block->size <= 500;
}

// Adds the blocks that are `inside`; with NULL, the whole function.
static void count_part(const Body *body, const bool *inside, Features *features) {
    for (int i = 0; i < body->flow.count; i++) {
        if (inside && !inside[i])
            continue;
        count_block(&body->flow.blocks[i], features);
        count_edges(body, i, features);
    }
    features->instcount[TOTAL_FUNCTIONS] += !inside;
    SEARCH_STATS(features, TotalFuncs) += !inside;
    entities_weigh(&body->walk, inside, features);
}

// Autophase repeats much of InstCount.
static void copy_counts(Features *features) {
    static const char *const of_memory[] = {"GetElementPtr", "Load",   "Store", "Call",
                                            "Invoke",        "Alloca", NULL};
    for (int opcode = 0; opcode < OPCODES; opcode++) {
        double count = features->instcount[TOTALS + opcode];
        char *name = text_format("Num%sInst", entity_names[opcode]);
        for (int i = AUTOPHASE_NumAShrInst; i <= AUTOPHASE_NumZExtInst; i++)
            if (text_equal(name, autophase_names[i]))
                features->autophase[i] = count;
        SEARCH_STATS(features, TotalMemInst) +=
            text_among(entity_names[opcode], of_memory) ? count : 0;
        free(name);
    }
    SEARCH_STATS(features, BranchCount) = SEARCH_STATS(features, NumBrInst);
    SEARCH_STATS(features, TotalBlocks) = features->instcount[TOTAL_BLOCKS];
    SEARCH_STATS(features, TotalInsts) = features->instcount[TOTAL_INSTRUCTIONS];
}

void features_observe_module(const Module *module, bool with_flow, Features *features) {
    *features = (Features){0};
    EACH_FUNCTION (function, module->ir) {
        // Autophase counts declarations too, and InstCount does not.
        if (LLVMIsDeclaration(function)) {
            SEARCH_STATS(features, TotalFuncs)++;
            continue;
        }
        Body body;
        body_read(function, with_flow, GRANULARITY_MODULE, &body);
        count_part(&body, NULL, features);
        body_release(&body);
    }
    copy_counts(features);
}

static void add_record(const Features *features, const char *function, Granularity granularity,
                       int number, Buffer *records) {
    buffer_append(records, features, sizeof *features);
    buffer_append(records, function, strlen(function) + 1);
    buffer_add(records, granularity_names[granularity]);
    if (number)
        buffer_format(records, ".%d", number);
    buffer_append(records, "", 1);
}

// The blocks of the loop or block that starts at this one, or NULL.
static bool *part_at(const Cfg *flow, Granularity granularity, int block) {
    if (granularity == GRANULARITY_LOOP)
        return flow->blocks[block].latch_count ? cfg_loop(flow, block) : NULL;
    bool *inside = memory_new((size_t)flow->count, sizeof *inside);
    inside[block] = true;
    return inside;
}

static void observe_function(LLVMValueRef function, Granularity granularity, Buffer *records) {
    Body body;
    body_read(function, true, granularity, &body);
    bool whole = granularity == GRANULARITY_FUNCTION;
    for (int block = 0, number = 0; block < (whole ? 1 : body.flow.count); block++) {
        bool *inside = whole ? NULL : part_at(&body.flow, granularity, block);
        if (!whole && !inside)
            continue;
        Features features = {0};
        count_part(&body, inside, &features);
        copy_counts(&features);
        add_record(&features, ir_name(function), granularity, whole ? 0 : ++number, records);
        free(inside);
    }
    body_release(&body);
}

void features_observe_parts(const Module *module, Granularity granularity, Buffer *records) {
    if (granularity == GRANULARITY_MODULE) {
        Features features;
        features_observe_module(module, true, &features);
        add_record(&features, "", granularity, 0, records);
        return;
    }
    EACH_FUNCTION (function, module->ir)
        if (!LLVMIsDeclaration(function))
            observe_function(function, granularity, records);
}

void features_observe_relations(const Module *module, Relations *relations) {
    EACH_FUNCTION (function, module->ir)
        entities_relate(function, relations);
}
