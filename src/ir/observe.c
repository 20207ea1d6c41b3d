#include "ir/observe.h"

#include "base/memory.h"
#include "ir/entities.h"

#include <stdlib.h>
#include <string.h>

#define TALLY(features, name) ((features)->autophase[AUTOPHASE_##name])

typedef struct {
    Flow flow;
    Walk walk;
    int *entries; // edges into each block, from unreachable ones too
} Body;

static void body_read(LLVMValueRef function, bool with_flow, Grain grain, Body *body) {
    flow_read(function, &body->flow);
    walk_read(&body->flow, with_flow, grain == GRAIN_BLOCK, &body->walk);
    body->entries = memory_new((size_t)body->flow.count, sizeof(int));
    for (const Block *block = body->flow.blocks; block < body->flow.blocks + body->flow.count;
         block++)
        for (unsigned i = 0; i < LLVMGetNumSuccessors(block->terminator); i++)
            body->entries[flow_index(&body->flow, LLVMGetSuccessor(block->terminator, i))]++;
}

static void body_release(Body *body) {
    free(body->entries);
    walk_release(&body->walk);
    flow_release(&body->flow);
}

static void count_constant(LLVMValueRef operand, Features *features) {
    LLVMTypeRef type = LLVMTypeOf(operand);
    if (LLVMGetTypeKind(type) != LLVMIntegerTypeKind)
        return;
    TALLY(features, const32Bit) += LLVMGetIntTypeWidth(type) == 32;
    TALLY(features, const64Bit) += LLVMGetIntTypeWidth(type) == 64;
    TALLY(features, numConstZeroes) += LLVMIsNull(operand) != 0;
    TALLY(features, numConstOnes) += operand == LLVMConstInt(type, 1, false);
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
    TALLY(features, binaryConstArg) += constant && LLVMIsABinaryOperator(instruction);
    TALLY(features, testUnary) += LLVMIsAUnaryInstruction(instruction) != NULL;
    TALLY(features, returnInt) += LLVMIsACallInst(instruction) &&
                                  LLVMIsAFunction(LLVMGetCalledValue(instruction)) &&
                                  LLVMGetTypeKind(LLVMTypeOf(instruction)) == LLVMIntegerTypeKind;
}

static void count_edges(const Body *body, int index, Features *features) {
    LLVMValueRef terminator = body->flow.blocks[index].terminator;
    int in = body->entries[index], out = (int)LLVMGetNumSuccessors(terminator);
    for (int i = 0; out > 1 && i < out; i++)
        TALLY(features, CriticalCount) +=
            body->entries[flow_index(&body->flow, LLVMGetSuccessor(terminator, (unsigned)i))] > 1;
    TALLY(features, NumEdges) += out;
    TALLY(features, UncondBranches) += out == 1 && LLVMGetInstructionOpcode(terminator) == LLVMBr;
    TALLY(features, oneSuccessor) += out == 1;
    TALLY(features, twoSuccessor) += out == 2;
    TALLY(features, onePred) += in == 1;
    TALLY(features, twoPred) += in == 2;
    TALLY(features, morePreds) += in > 2;
    TALLY(features, onePredOneSuc) += in == 1 && out == 1;
    TALLY(features, onePredTwoSuc) += in == 1 && out == 2;
    TALLY(features, twoPredOneSuc) += in == 2 && out == 1;
    TALLY(features, twoEach) += in == 2 && out == 2;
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
    TALLY(features, BBNoPhi) += phis == 0;
    TALLY(features, BeginPhi) += phis > 0;
    TALLY(features, BB03Phi) += phis > 0 && phis <= 3;
    TALLY(features, BBHiPhi) += phis > 3;
    TALLY(features, ArgsPhi) += incoming;
    TALLY(features, BBNumArgsLo) += incoming > 0 && incoming <= 5;
    TALLY(features, BBNumArgsHi) += incoming > 5;
    TALLY(features, BlockLow) += block->size < 15;
    TALLY(features, BlockMid) += block->size >= 15 && block->size <= 500;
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
    TALLY(features, TotalFuncs) += !inside;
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
        TALLY(features, TotalMemInst) += text_among(entity_names[opcode], of_memory) ? count : 0;
        free(name);
    }
    TALLY(features, BranchCount) = TALLY(features, NumBrInst);
    TALLY(features, TotalBlocks) = features->instcount[TOTAL_BLOCKS];
    TALLY(features, TotalInsts) = features->instcount[TOTAL_INSTRUCTIONS];
}

void observe_module(const Module *module, bool with_flow, Features *features) {
    *features = (Features){0};
    EACH_FUNCTION (function, module->ir) {
        // Autophase counts declarations too, and InstCount does not.
        if (LLVMIsDeclaration(function)) {
            TALLY(features, TotalFuncs)++;
            continue;
        }
        Body body;
        body_read(function, with_flow, GRAIN_MODULE, &body);
        count_part(&body, NULL, features);
        body_release(&body);
    }
    copy_counts(features);
}

static void add_record(const Features *features, const char *function, Grain grain, int number,
                       Buffer *records) {
    buffer_append(records, features, sizeof *features);
    buffer_append(records, function, strlen(function) + 1);
    buffer_add(records, grain_names[grain]);
    if (number)
        buffer_format(records, ".%d", number);
    buffer_append(records, "", 1);
}

// The blocks of the loop or block that starts at this one, or NULL.
static bool *part_at(const Flow *flow, Grain grain, int block) {
    if (grain == GRAIN_LOOP)
        return flow->blocks[block].latch_count ? flow_loop(flow, block) : NULL;
    bool *inside = memory_new((size_t)flow->count, sizeof *inside);
    inside[block] = true;
    return inside;
}

static void observe_function(LLVMValueRef function, Grain grain, Buffer *records) {
    Body body;
    body_read(function, true, grain, &body);
    bool whole = grain == GRAIN_FUNCTION;
    for (int block = 0, number = 0; block < (whole ? 1 : body.flow.count); block++) {
        bool *inside = whole ? NULL : part_at(&body.flow, grain, block);
        if (!whole && !inside)
            continue;
        Features features = {0};
        count_part(&body, inside, &features);
        copy_counts(&features);
        add_record(&features, ir_name(function), grain, whole ? 0 : ++number, records);
        free(inside);
    }
    body_release(&body);
}

void observe_parts(const Module *module, Grain grain, Buffer *records) {
    if (grain == GRAIN_MODULE) {
        Features features;
        observe_module(module, true, &features);
        add_record(&features, "", grain, 0, records);
        return;
    }
    EACH_FUNCTION (function, module->ir)
        if (!LLVMIsDeclaration(function))
            observe_function(function, grain, records);
}

void observe_relations(const Module *module, Relations *relations) {
    EACH_FUNCTION (function, module->ir)
        entities_relate(function, relations);
}
