#include "llvm/value_terms.h"

#include "util/memory.h"

#include <stdlib.h>
#include <string.h>

Hash value_terms_key(int frame, const void *thing) {
    return hash_number(ir_key(thing), (uint64_t)frame);
}

void value_terms_define(ValueTerms *value_terms, int frame, LLVMValueRef value, int term) {
    index_put(&value_terms->terms, value_terms_key(frame, value), term);
}

int value_terms_size_of(ValueTerms *value_terms, LLVMTypeRef type) {
    if (!LLVMTypeIsSized(type))
        return 0;
    return term_constant(&value_terms->graph->terms,
                         (long long)LLVMABISizeOfType(value_terms->pointers->layout, type));
}

static int operand_term(ValueTerms *value_terms, int frame, LLVMValueRef value, int index) {
    return value_terms_term(value_terms, frame, LLVMGetOperand(value, (unsigned)index));
}

static unsigned width_of(LLVMValueRef value) {
    LLVMTypeRef type = LLVMTypeOf(value);
    return LLVMGetTypeKind(type) == LLVMIntegerTypeKind ? LLVMGetIntTypeWidth(type) : 0;
}

static int address_term(ValueTerms *value_terms, int frame, LLVMValueRef gep) {
    Terms *terms = &value_terms->graph->terms;
    long long *strides = memory_new((size_t)LLVMGetNumOperands(gep), sizeof *strides);
    int address = operand_term(value_terms, frame, gep, 0);
    address =
        term_add(terms, address,
                 term_constant(terms, ir_gep_offset(value_terms->pointers->layout, gep, strides)));
    for (int i = 1; i < LLVMGetNumOperands(gep); i++) {
        if (!strides[i])
            continue;
        int index = operand_term(value_terms, frame, gep, i);

        address =
            term_add(terms, address, term_multiply(terms, index, term_constant(terms, strides[i])));
    }
    free(strides);
    return address;
}

static int constant_term(ValueTerms *value_terms, LLVMValueRef constant) {
    Terms *terms = &value_terms->graph->terms;
    LLVMBool inexact;
    if (LLVMIsAConstantInt(constant) && width_of(constant) && width_of(constant) <= 64)
        return term_constant(terms, width_of(constant) == 1 ? !LLVMIsNull(constant)
                                                            : LLVMConstIntGetSExtValue(constant));
    if (LLVMIsAConstantPointerNull(constant))
        return term_constant(terms, 0);
    if (ir_is_gep(constant))
        return address_term(value_terms, 0, constant);
    if (LLVMIsAGlobalVariable(constant) && !LLVMIsThreadLocal(constant))
        return term_make(
            terms,
            (ValueTerm){.kind = TERM_ALLOCATION,
                        .number = points_to_global(value_terms->pointers, constant)->number,
                        .a = value_terms_size_of(value_terms, LLVMGlobalGetValueType(constant))});
    Hash identity = ir_key(constant);
    if (LLVMIsAConstantFP(constant)) {
        double number = LLVMConstRealGetDouble(constant, &inexact);
        if (!inexact)
            identity = hash_bytes(0, &number, sizeof number);
    }
    return term_make(terms,
                     (ValueTerm){.kind = TERM_UNKNOWN, .number = (long long)(identity >> 1)});
}

static Relation relation_of(LLVMIntPredicate predicate) {
    static const Relation relations[] = {
        [LLVMIntEQ] = RELATION_EQUAL,
        [LLVMIntNE] = RELATION_LESS | RELATION_GREATER,
        [LLVMIntUGT] = RELATION_GREATER | RELATION_UNSIGNED,
        [LLVMIntUGE] = RELATION_GREATER | RELATION_EQUAL | RELATION_UNSIGNED,
        [LLVMIntULT] = RELATION_LESS | RELATION_UNSIGNED,
        [LLVMIntULE] = RELATION_LESS | RELATION_EQUAL | RELATION_UNSIGNED,
        [LLVMIntSGT] = RELATION_GREATER,
        [LLVMIntSGE] = RELATION_GREATER | RELATION_EQUAL,
        [LLVMIntSLT] = RELATION_LESS,
        [LLVMIntSLE] = RELATION_LESS | RELATION_EQUAL};
    return relations[predicate];
}

static int arithmetic_term(ValueTerms *value_terms, int frame, LLVMValueRef instruction,
                           LLVMOpcode opcode) {
    Terms *terms = &value_terms->graph->terms;
    int a = operand_term(value_terms, frame, instruction, 0);
    int b = operand_term(value_terms, frame, instruction, 1);
    if (opcode == LLVMMul)
        return term_multiply(terms, a, b);
    if (opcode == LLVMSub)
        b = term_multiply(terms, b, term_constant(terms, -1));
    return term_add(terms, a, b);
}

static int operation_term(ValueTerms *value_terms, int frame, LLVMValueRef instruction) {
    LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
    unsigned width = width_of(instruction);
    if (opcode == LLVMGetElementPtr)
        return address_term(value_terms, frame, instruction);
    if (opcode == LLVMSExt && width_of(LLVMGetOperand(instruction, 0)) > 1)
        return operand_term(value_terms, frame, instruction, 0);
    // Only arithmetic that cannot wrap at fewer than 64 bits is a polynomial.
    if ((opcode == LLVMAdd || opcode == LLVMSub || opcode == LLVMMul) && width && width <= 64 &&
        (width == 64 || LLVMGetNSW(instruction)))
        return arithmetic_term(value_terms, frame, instruction, opcode);
    bool compares = opcode == LLVMICmp || opcode == LLVMFCmp;
    if (!LLVMIsABinaryOperator(instruction) && !LLVMIsACastInst(instruction) && !compares &&
        opcode != LLVMFNeg)
        return 0;
    ValueTerm term = {.kind = TERM_OTHER, .a = operand_term(value_terms, frame, instruction, 0)};
    if (LLVMGetNumOperands(instruction) > 1) {
        term.b = operand_term(value_terms, frame, instruction, 1);
        if (!term.b)
            return 0;
    }
    Hash types = hash_number(hash_number(LLVMGetTypeKind(LLVMTypeOf(instruction)), width),
                             width_of(LLVMGetOperand(instruction, 0)));
    term.number = (long long)hash_number(
        hash_number(types, opcode), opcode == LLVMFCmp ? LLVMGetFCmpPredicate(instruction) : 0);
    if (opcode == LLVMICmp && width == 1) {
        term.kind = TERM_COMPARE;
        term.number = relation_of(LLVMGetICmpPredicate(instruction));
    } else if (opcode == LLVMXor) {
        term.kind = TERM_XOR;
    } else if (opcode == LLVMZExt || opcode == LLVMTrunc) {
        term.kind = TERM_CAST;
    } else if (opcode == LLVMICmp) {
        return 0;
    }
    return term_make(&value_terms->graph->terms, term);
}

int value_terms_term(ValueTerms *value_terms, int frame, LLVMValueRef value) {
    if (LLVMIsAConstant(value))
        return constant_term(value_terms, value);
    int term = index_get(&value_terms->terms, value_terms_key(frame, value));
    if (term >= 0)
        return term;
    if (!LLVMIsAInstruction(value))
        return 0;
    Terms *terms = &value_terms->graph->terms;
    // An unreachable instruction may use its own result, which would make this recurse for ever.
    value_terms_define(value_terms, frame, value, 0);
    term = operation_term(value_terms, frame, value);
    if (!term || terms->items[term].size > GREATEST_TERM) {
        int label = index_get(&value_terms->labels,
                              value_terms_key(frame, LLVMGetInstructionParent(value)));
        term = term_make(terms, (ValueTerm){.kind = LLVMIsAPHINode(value) ? TERM_PHI : TERM_UNKNOWN,
                                            .number = (long long)(ir_key(value) >> 1),
                                            .point = label});
    }
    value_terms_define(value_terms, frame, value, term);
    return term;
}

// For `new T[n]`, clang asks for -1 bytes if the product overflows, and that throws.
static int checked_size(ValueTerms *value_terms, int frame, LLVMValueRef size) {
    if (LLVMIsASelectInst(size) && LLVMIsAConstantInt(LLVMGetOperand(size, 1)) &&
        LLVMConstIntGetSExtValue(LLVMGetOperand(size, 1)) == -1)
        size = LLVMGetOperand(size, 2);
    LLVMValueRef call =
        LLVMIsAExtractValueInst(size) ? LLVMIsACallInst(LLVMGetOperand(size, 0)) : NULL;
    if (call && text_starts(ir_name(LLVMGetCalledValue(call)), "llvm.umul.with.overflow"))
        return arithmetic_term(value_terms, frame, call, LLVMMul);
    return value_terms_term(value_terms, frame, size);
}

int value_terms_allocated(ValueTerms *value_terms, int frame, LLVMValueRef instruction,
                          const char *allocator) {
    if (!allocator) {
        int count = operand_term(value_terms, frame, instruction, 0);
        return term_multiply(&value_terms->graph->terms, count,
                             value_terms_size_of(value_terms, LLVMGetAllocatedType(instruction)));
    }
    if (text_starts(allocator, "_Zn"))
        return checked_size(value_terms, frame, LLVMGetOperand(instruction, 0));
    if (text_equal(allocator, "calloc"))
        return arithmetic_term(value_terms, frame, instruction, LLVMMul);
    if (text_among(allocator, LIST("aligned_alloc", "memalign", "realloc")))
        return operand_term(value_terms, frame, instruction, 1);
    return text_equal(allocator, "malloc") ? operand_term(value_terms, frame, instruction, 0) : 0;
}
