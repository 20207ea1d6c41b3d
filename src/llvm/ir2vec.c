#include "llvm/ir2vec.h"

#include "util/memory.h"

#include <llvm/Config/llvm-config.h>
#include <math.h>
#include <stdlib.h>

// An older LLVM lacks this instruction. No model runs with such a one.
#if LLVM_VERSION_MAJOR < 22
#define LLVMPtrToAddr LLVMPtrToInt
#endif

static const double type_weight = 0.5, operand_weight = 0.2;

// Each use passes its weight on to its operands, so weights double along a chain such as a hash's.
static const double largest_weight = 1e100;

// clang-format off
static const LLVMOpcode opcodes[OPCODES] = {
    LLVMRet, LLVMBr, LLVMSwitch, LLVMIndirectBr, LLVMInvoke, LLVMResume, LLVMUnreachable,
    LLVMCleanupRet, LLVMCatchRet, LLVMCatchSwitch, LLVMCallBr, LLVMFNeg, LLVMAdd, LLVMFAdd, LLVMSub,
    LLVMFSub, LLVMMul, LLVMFMul, LLVMUDiv, LLVMSDiv, LLVMFDiv, LLVMURem, LLVMSRem, LLVMFRem, LLVMShl,
    LLVMLShr, LLVMAShr, LLVMAnd, LLVMOr, LLVMXor, LLVMAlloca, LLVMLoad, LLVMStore, LLVMGetElementPtr,
    LLVMFence, LLVMAtomicCmpXchg, LLVMAtomicRMW, LLVMTrunc, LLVMZExt, LLVMSExt, LLVMFPToUI,
    LLVMFPToSI, LLVMUIToFP, LLVMSIToFP, LLVMFPTrunc, LLVMFPExt, LLVMPtrToInt, LLVMPtrToAddr,
    LLVMIntToPtr, LLVMBitCast, LLVMAddrSpaceCast, LLVMCleanupPad, LLVMCatchPad, LLVMICmp, LLVMFCmp,
    LLVMPHI, LLVMCall, LLVMSelect, LLVMUserOp1, LLVMUserOp2, LLVMVAArg, LLVMExtractElement,
    LLVMInsertElement, LLVMShuffleVector, LLVMExtractValue, LLVMInsertValue, LLVMLandingPad,
    LLVMFreeze,
};

enum { FLOAT, VOID, LABEL, METADATA, VECTOR, TOKEN, INTEGER, FUNCTION, POINTER, STRUCT, ARRAY, UNKNOWN };

static const int types[] = {
    [LLVMVoidTypeKind] = VOID, [LLVMHalfTypeKind] = FLOAT, [LLVMFloatTypeKind] = FLOAT,
    [LLVMDoubleTypeKind] = FLOAT, [LLVMX86_FP80TypeKind] = FLOAT, [LLVMFP128TypeKind] = FLOAT,
    [LLVMPPC_FP128TypeKind] = FLOAT, [LLVMBFloatTypeKind] = FLOAT, [LLVMLabelTypeKind] = LABEL,
    [LLVMIntegerTypeKind] = INTEGER, [LLVMFunctionTypeKind] = FUNCTION, [LLVMStructTypeKind] = STRUCT,
    [LLVMArrayTypeKind] = ARRAY, [LLVMPointerTypeKind] = POINTER, [LLVMVectorTypeKind] = VECTOR,
    [LLVMMetadataTypeKind] = METADATA, [LLVMTokenTypeKind] = TOKEN, [LLVMX86_AMXTypeKind] = VECTOR,
    [LLVMScalableVectorTypeKind] = VECTOR, [LLVMTargetExtTypeKind] = UNKNOWN,
};
// clang-format on

enum { OPERAND_FUNCTION, OPERAND_POINTER, OPERAND_CONSTANT, OPERAND_VARIABLE };
enum { REAL_PREDICATES = LLVMRealPredicateTrue + 1 };

int ir2vec_opcode(LLVMValueRef instruction) {
    static int entities[2 * OPCODES], listed;
    for (; listed < OPCODES; listed++)
        entities[opcodes[listed]] = listed;
    return entities[LLVMGetInstructionOpcode(instruction)];
}

static int entity_of_type(LLVMValueRef value) {
    int kind = (int)LLVMGetTypeKind(LLVMTypeOf(value));
    return FIRST_TYPE + (kind < COUNT(types) ? types[kind] : UNKNOWN);
}

static int entity_of_operand(LLVMValueRef operand) {
    if (LLVMIsAFunction(operand))
        return FIRST_OPERAND + OPERAND_FUNCTION;
    if (LLVMGetTypeKind(LLVMTypeOf(operand)) == LLVMPointerTypeKind)
        return FIRST_OPERAND + OPERAND_POINTER;
    return FIRST_OPERAND + (LLVMIsConstant(operand) ? OPERAND_CONSTANT : OPERAND_VARIABLE);
}

static void add_block(const Cfg *cfg, int block, bool with_flow, Ir2vecOrder *order) {
    LLVMBasicBlockRef basic = LLVMGetInstructionParent(cfg->blocks[block].terminator);
    for (LLVMValueRef at = LLVMGetFirstInstruction(basic); at; at = LLVMGetNextInstruction(at)) {
        if (with_flow)
            index_put(&order->by_instruction, ir_key(at), order->count);
        order->blocks[order->count] = block;
        order->instructions[order->count++] = at;
    }
}

void ir2vec_order_read(const Cfg *cfg, bool with_flow, bool as_written, Ir2vecOrder *order) {
    size_t size = 0;
    for (int i = 0; i < cfg->count; i++)
        size += (size_t)cfg->blocks[i].size;
    *order = (Ir2vecOrder){.instructions = (LLVMValueRef *)memory_new(size, sizeof(LLVMValueRef)),
                           .blocks = memory_new(size, sizeof(int))};
    bool *seen = memory_new((size_t)cfg->count, sizeof *seen);
    for (int block = 0; as_written && block < cfg->count; block++) {
        seen[block] = true;
        add_block(cfg, block, with_flow, order);
    }
    int *stack = NULL, depth = 0;
    *APPEND(stack, depth) = 0;
    while (depth > 0) {
        int block = stack[--depth];
        if (seen[block])
            continue;
        seen[block] = true;
        add_block(cfg, block, with_flow, order);
        LLVMValueRef terminator = cfg->blocks[block].terminator;
        for (unsigned i = LLVMGetNumSuccessors(terminator); i-- > 0;)
            *APPEND(stack, depth) = cfg_index(cfg, LLVMGetSuccessor(terminator, i));
    }
    free(stack);
    free(seen);
}

void ir2vec_order_release(Ir2vecOrder *order) {
    free((void *)order->instructions);
    free(order->blocks);
    index_release(&order->by_instruction);
}

static void weigh_own(LLVMValueRef instruction, double weight, double *entities) {
    entities[ir2vec_opcode(instruction)] += weight;
    entities[entity_of_type(instruction)] += weight * type_weight;
    if (LLVMIsAICmpInst(instruction))
        entities[FIRST_PREDICATE + REAL_PREDICATES + LLVMGetICmpPredicate(instruction) -
                 LLVMIntEQ] += weight * operand_weight;
    if (LLVMIsAFCmpInst(instruction))
        entities[FIRST_PREDICATE + LLVMGetFCmpPredicate(instruction)] += weight * operand_weight;
}

// In the flow-aware form, an operand that was defined earlier in the order stands for its whole
// definition. The loop runs backwards, so that each definition has all its weight when it is
// reached.
void ir2vec_add_weights(const Ir2vecOrder *order, const bool *inside, Features *features) {
    double *passed = memory_new((size_t)order->count, sizeof *passed);
    for (int i = order->count - 1; i >= 0; i--) {
        LLVMValueRef instruction = order->instructions[i];
        double own = !inside || inside[order->blocks[i]];
        double flowing = order->by_instruction.count ? fmin(own + passed[i], largest_weight) : 0;
        if (own + flowing == 0)
            continue;
        weigh_own(instruction, own, features->symbolic);
        if (flowing > 0)
            weigh_own(instruction, flowing, features->flow);
        for (int k = LLVMGetNumOperands(instruction) - 1; k >= 0; k--) {
            LLVMValueRef operand = LLVMGetOperand(instruction, (unsigned)k);
            int entity = entity_of_operand(operand);
            int definition = flowing > 0 && LLVMIsAInstruction(operand)
                                 ? index_get(&order->by_instruction, ir_key(operand))
                                 : -1;
            features->symbolic[entity] += own * operand_weight;
            if (definition >= 0 && definition < i)
                passed[definition] += flowing;
            else
                features->flow[entity] += flowing * operand_weight;
        }
    }
    free(passed);
}

void ir2vec_count_relations(LLVMValueRef function, Relations *relations) {
    int before = -1;
    EACH_INSTRUCTION (instruction, function) {
        int opcode = ir2vec_opcode(instruction);
        if (before >= 0)
            relations->counts[before][RELATION_NEXT][opcode]++;
        relations->counts[opcode][RELATION_TYPE][entity_of_type(instruction)]++;
        for (int i = 0; i < LLVMGetNumOperands(instruction); i++) {
            int relation = RELATION_OPERAND + i < RELATIONS ? RELATION_OPERAND + i : RELATIONS - 1;
            relations->counts[opcode][relation]
                             [entity_of_operand(LLVMGetOperand(instruction, (unsigned)i))]++;
        }
        before = opcode;
    }
}
