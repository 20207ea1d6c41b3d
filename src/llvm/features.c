#include "llvm/features.h"

#include "util/memory.h"
#include "llvm/ir2vec.h"

#include <stdlib.h>
#include <string.h>

#define AUTOPHASE(features, name) ((features)->autophase[AUTOPHASE_##name])

typedef struct {
    Cfg cfg;
    Ir2vecOrder order;
    int *entries; // edges into each block, from unreachable ones too
} FunctionGraph;

static void body_read(LLVMValueRef function, bool with_flow, Granularity granularity,
                      FunctionGraph *body) {
    cfg_read(function, &body->cfg);
    ir2vec_order_read(&body->cfg, with_flow, granularity == GRANULARITY_BLOCK, &body->order);
    body->entries = memory_new((size_t)body->cfg.count, sizeof(int));
    for (const CfgBlock *block = body->cfg.blocks; block < body->cfg.blocks + body->cfg.count;
         block++)
        for (unsigned i = 0; i < LLVMGetNumSuccessors(block->terminator); i++)
            body->entries[cfg_index(&body->cfg, LLVMGetSuccessor(block->terminator, i))]++;
}

static void body_release(FunctionGraph *body) {
    free(body->entries);
    ir2vec_order_release(&body->order);
    cfg_release(&body->cfg);
}

static void count_constant(LLVMValueRef operand, Features *features) {
    LLVMTypeRef type = LLVMTypeOf(operand);
    if (LLVMGetTypeKind(type) != LLVMIntegerTypeKind)
        return;
    AUTOPHASE(features, const32Bit) += LLVMGetIntTypeWidth(type) == 32;
    AUTOPHASE(features, const64Bit) += LLVMGetIntTypeWidth(type) == 64;
    AUTOPHASE(features, numConstZeroes) += LLVMIsNull(operand) != 0;
    AUTOPHASE(features, numConstOnes) += operand == LLVMConstInt(type, 1, false);
}

static void count_instruction(LLVMValueRef instruction, Features *features) {
    features->instcount[TOTALS + ir2vec_opcode(instruction)]++;
    bool constant = false;
    for (int i = LLVMGetNumOperands(instruction) - 1; i >= 0; i--) {
        LLVMValueRef operand = LLVMGetOperand(instruction, (unsigned)i);
        constant |= LLVMIsConstant(operand) != 0;
        if (LLVMIsAConstantInt(operand))
            count_constant(operand, features);
    }
    AUTOPHASE(features, binaryConstArg) += constant && LLVMIsABinaryOperator(instruction);
    AUTOPHASE(features, testUnary) += LLVMIsAUnaryInstruction(instruction) != NULL;
    AUTOPHASE(features, returnInt) +=
        LLVMIsACallInst(instruction) && LLVMIsAFunction(LLVMGetCalledValue(instruction)) &&
        LLVMGetTypeKind(LLVMTypeOf(instruction)) == LLVMIntegerTypeKind;
}

static void count_edges(const FunctionGraph *body, int index, Features *features) {
    LLVMValueRef terminator = body->cfg.blocks[index].terminator;
    int in = body->entries[index], out = (int)LLVMGetNumSuccessors(terminator);
    for (int i = 0; out > 1 && i < out; i++)
        AUTOPHASE(features, CriticalCount) +=
            body->entries[cfg_index(&body->cfg, LLVMGetSuccessor(terminator, (unsigned)i))] > 1;
    AUTOPHASE(features, NumEdges) += out;
    AUTOPHASE(features, UncondBranches) +=
        out == 1 && LLVMGetInstructionOpcode(terminator) == LLVMBr;
    AUTOPHASE(features, oneSuccessor) += out == 1;
    AUTOPHASE(features, twoSuccessor) += out == 2;
    AUTOPHASE(features, onePred) += in == 1;
    AUTOPHASE(features, twoPred) += in == 2;
    AUTOPHASE(features, morePreds) += in > 2;
    AUTOPHASE(features, onePredOneSuc) += in == 1 && out == 1;
    AUTOPHASE(features, onePredTwoSuc) += in == 1 && out == 2;
    AUTOPHASE(features, twoPredOneSuc) += in == 2 && out == 1;
    AUTOPHASE(features, twoEach) += in == 2 && out == 2;
}

static void count_block(const CfgBlock *block, Features *features) {
    unsigned phis = 0, incoming = 0;
    for (LLVMValueRef at = block->terminator; at; at = LLVMGetPreviousInstruction(at)) {
        count_instruction(at, features);
        phis += LLVMIsAPHINode(at) != NULL;
        incoming += LLVMIsAPHINode(at) ? LLVMCountIncoming(at) : 0;
    }
    features->instcount[TOTAL_BLOCKS]++;
    features->instcount[TOTAL_INSTRUCTIONS] += block->size;
    AUTOPHASE(features, BBNoPhi) += phis == 0;
    AUTOPHASE(features, BeginPhi) += phis > 0;
    AUTOPHASE(features, BB03Phi) += phis > 0 && phis <= 3;
    AUTOPHASE(features, BBHiPhi) += phis > 3;
    AUTOPHASE(features, ArgsPhi) += incoming;
    AUTOPHASE(features, BBNumArgsLo) += incoming > 0 && incoming <= 5;
    AUTOPHASE(features, BBNumArgsHi) += incoming > 5;
    AUTOPHASE(features, BlockLow) += block->size < 15;
    AUTOPHASE(features, BlockMid) += block->size >= 15 && block->size <= 500;
}

// Counts the blocks that are `inside`, or the whole function if `inside` is NULL.
static void count_part(const FunctionGraph *body, const bool *inside, Features *features) {
    for (int i = 0; i < body->cfg.count; i++) {
        if (inside && !inside[i])
            continue;
        count_block(&body->cfg.blocks[i], features);
        count_edges(body, i, features);
    }
    features->instcount[TOTAL_FUNCTIONS] += !inside;
    AUTOPHASE(features, TotalFuncs) += !inside;
    ir2vec_add_weights(&body->order, inside, features);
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
        AUTOPHASE(features, TotalMemInst) +=
            text_among(entity_names[opcode], of_memory) ? count : 0;
        free(name);
    }
    AUTOPHASE(features, BranchCount) = AUTOPHASE(features, NumBrInst);
    AUTOPHASE(features, TotalBlocks) = features->instcount[TOTAL_BLOCKS];
    AUTOPHASE(features, TotalInsts) = features->instcount[TOTAL_INSTRUCTIONS];
}

void features_observe_module(const Module *module, bool with_flow, Features *features) {
    *features = (Features){0};
    EACH_FUNCTION (function, module->ir) {
        // Autophase counts declarations too, and InstCount does not.
        if (LLVMIsDeclaration(function)) {
            AUTOPHASE(features, TotalFuncs)++;
            continue;
        }
        FunctionGraph body;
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

// Returns the blocks of the loop or block that starts at `block`, or NULL if none starts there.
static bool *part_at(const Cfg *cfg, Granularity granularity, int block) {
    if (granularity == GRANULARITY_LOOP)
        return cfg->blocks[block].latch_count ? cfg_loop(cfg, block) : NULL;
    bool *inside = memory_new((size_t)cfg->count, sizeof *inside);
    inside[block] = true;
    return inside;
}

static void observe_part(const FunctionGraph *body, const bool *inside, Features *features) {
    *features = (Features){0};
    count_part(body, inside, features);
    copy_counts(features);
}

static void observe_function(LLVMValueRef function, Granularity granularity, Buffer *records) {
    FunctionGraph body;
    Features features;
    body_read(function, true, granularity, &body);
    if (granularity == GRANULARITY_FUNCTION) {
        observe_part(&body, NULL, &features);
        add_record(&features, ir_name(function), granularity, 0, records);
    } else {
        int number = 0;
        for (int block = 0; block < body.cfg.count; block++) {
            bool *inside = part_at(&body.cfg, granularity, block);
            if (!inside)
                continue;
            observe_part(&body, inside, &features);
            add_record(&features, ir_name(function), granularity, ++number, records);
            free(inside);
        }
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
        ir2vec_count_relations(function, relations);
}
