#include "llvm/masks.h"

#include "util/memory.h"
#include "llvm/internal.h"

#include <stdlib.h>

// How many instructions and variables a value is followed through.
enum { DEEPEST = 8 };

static LLVMOpcode opcode_of(LLVMValueRef value) {
    return LLVMIsAInstruction(value) ? LLVMGetInstructionOpcode(value) : LLVMUnreachable;
}

static bool is_cast(LLVMValueRef value) {
    LLVMOpcode opcode = opcode_of(value);
    return opcode == LLVMZExt || opcode == LLVMSExt || opcode == LLVMTrunc;
}

static unsigned width_of(LLVMValueRef value) {
    LLVMTypeRef type = LLVMTypeOf(value);
    return LLVMGetTypeKind(type) == LLVMIntegerTypeKind ? LLVMGetIntTypeWidth(type) : 0;
}

// LLVM interns constants, so they can be compared by address.
static bool has_operand(LLVMValueRef instruction, unsigned index, long long number) {
    LLVMValueRef operand = LLVMGetOperand(instruction, index);
    return width_of(operand) &&
           operand == LLVMConstInt(LLVMTypeOf(operand), (unsigned long long)number, number < 0);
}

static bool is_bit(LLVMValueRef value, int depth);

static bool variable_holds_bits(LLVMValueRef variable, int depth) {
    EACH_USE (use, variable) {
        LLVMValueRef store = LLVMIsAStoreInst(LLVMGetUser(use));
        LLVMValueRef stored = store ? LLVMGetOperand(store, 0) : NULL;
        if (stored && !LLVMIsConstant(stored) && is_bit(stored, depth))
            return true;
    }
    return false;
}

// Whether the value is computed so as to be 0 or 1.
static bool is_bit(LLVMValueRef value, int depth) {
    if (width_of(value) == 1)
        return true;
    if (depth > DEEPEST || !LLVMIsAInstruction(value) || !LLVMGetNumOperands(value))
        return false;
    LLVMValueRef first = LLVMGetOperand(value, 0);
    switch (opcode_of(value)) {
    case LLVMLShr:
        return has_operand(value, 1, width_of(value) - 1);
    case LLVMAnd:
        return has_operand(value, 0, 1) || has_operand(value, 1, 1) || is_bit(first, depth + 1);
    case LLVMXor:
    case LLVMOr:
        return (has_operand(value, 0, 1) || is_bit(first, depth + 1)) &&
               (has_operand(value, 1, 1) || is_bit(LLVMGetOperand(value, 1), depth + 1));
    case LLVMLoad:
        return LLVMIsAAllocaInst(first) && variable_holds_bits(first, depth + 2);
    default:
        return is_cast(value) && is_bit(first, depth + 1);
    }
}

// These flags say what a value is used for.
enum {
    USE_AND = 1 << 0,
    USE_COMPLEMENT_AND = 1 << 1, // its complement is an operand of an `and`
    USE_EXCHANGE = 1 << 2,       // as in b ^ (value & (a ^ b))
    USE_RETURN = 1 << 3,
};

static unsigned uses_of(LLVMValueRef value, bool complemented, int depth);

static bool feeds(LLVMValueRef value, LLVMOpcode opcode, int depth) {
    EACH_USE (use, value) {
        LLVMValueRef user = LLVMGetUser(use), place = NULL;
        if (LLVMIsAStoreInst(user) && LLVMGetOperand(user, 0) == value)
            place = LLVMIsAAllocaInst(LLVMGetOperand(user, 1));
        LLVMValueRef next = is_cast(user) || LLVMIsALoadInst(user) ? user : place;
        if (opcode_of(user) == opcode ||
            (next && depth < DEEPEST && feeds(next, opcode, depth + 2)))
            return true;
    }
    return false;
}

static unsigned use_by(LLVMValueRef user, LLVMValueRef value, bool complemented, int depth) {
    if (opcode_of(user) == LLVMRet)
        return USE_RETURN;
    if (opcode_of(user) == LLVMAnd)
        return (complemented ? USE_COMPLEMENT_AND : USE_AND) |
               (feeds(user, LLVMXor, 0) ? USE_EXCHANGE : 0);
    if (opcode_of(user) == LLVMXor && has_operand(user, 1, -1))
        return uses_of(user, !complemented, depth + 1);
    if (is_cast(user) || LLVMIsALoadInst(user))
        return uses_of(user, complemented, depth + 1);
    if (LLVMIsAStoreInst(user) && LLVMGetOperand(user, 0) == value &&
        LLVMIsAAllocaInst(LLVMGetOperand(user, 1)))
        return uses_of(LLVMGetOperand(user, 1), complemented, depth + 1);
    return 0;
}

static unsigned uses_of(LLVMValueRef value, bool complemented, int depth) {
    if (depth > DEEPEST)
        return 0;
    unsigned uses = 0;
    EACH_USE (use, value)
        uses |= use_by(LLVMGetUser(use), value, complemented, depth);
    return uses;
}

// A hash table's `size - 1` is no such mask, so a decrement counts only if it is of a bit or is
// used to select.
static bool is_mask_by_decrement(LLVMValueRef value) {
    unsigned both = USE_AND | USE_COMPLEMENT_AND, uses = uses_of(value, false, 0);
    return is_bit(LLVMGetOperand(value, 0), 0) || uses & USE_EXCHANGE || (uses & both) == both;
}

// C widens a short before it shifts it.
static bool spreads_sign(LLVMValueRef shift) {
    LLVMValueRef shifted = LLVMGetOperand(shift, 0);
    return has_operand(shift, 1, width_of(shift) - 1) ||
           (opcode_of(shifted) == LLVMSExt &&
            has_operand(shift, 1, width_of(LLVMGetOperand(shifted, 0)) - 1));
}

// A function that returns a negation may be given a bit by its callers.
static bool is_mask_by_negation(LLVMValueRef value, LLVMValueRef negated) {
    return is_bit(negated, 0) || uses_of(value, false, 0);
}

// Whether the instruction makes a word of all zeros or all ones from a sign or a bit.
static bool is_mask(LLVMValueRef value) {
    if (width_of(value) < 2)
        return false;
    switch (opcode_of(value)) {
    case LLVMAShr:
        return spreads_sign(value);
    case LLVMSub:
        if (has_operand(value, 0, 0))
            return is_mask_by_negation(value, LLVMGetOperand(value, 1));
        return has_operand(value, 1, 1) && is_mask_by_decrement(value);
    case LLVMAdd:
        if (has_operand(value, 1, 1) && opcode_of(LLVMGetOperand(value, 0)) == LLVMXor &&
            has_operand(LLVMGetOperand(value, 0), 1, -1))
            return is_mask_by_negation(value, LLVMGetOperand(LLVMGetOperand(value, 0), 0));
        return has_operand(value, 1, -1) && is_mask_by_decrement(value);
    case LLVMMul:
        return (has_operand(value, 1, -1) && is_bit(LLVMGetOperand(value, 0), 0)) ||
               (has_operand(value, 0, -1) && is_bit(LLVMGetOperand(value, 1), 0));
    default:
        return false;
    }
}

// The assembly has no side effect, so it is hoisted out of a loop that it is inlined into, and the
// loop can still be vectorised.
static LLVMValueRef build_hidden_zero(LLVMBuilderRef builder, LLVMValueRef function) {
    static const char *const attributes[] = {"nounwind", "willreturn", "memory"};
    LLVMValueRef place = ir_first_instruction(function);
    while (LLVMIsAAllocaInst(place))
        place = LLVMGetNextInstruction(place);
    LLVMPositionBuilderBefore(builder, place);
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(function));
    LLVMTypeRef word = LLVMInt32TypeInContext(context);
    LLVMValueRef zero = LLVMConstNull(word);
    LLVMValueRef call =
        ir_build_empty_assembly(builder, LLVMFunctionType(word, &word, 1, false), "=r,0", &zero);
    for (int i = 0; i < COUNT(attributes); i++)
        LLVMAddCallSiteAttribute(call, ir_of_function, ir_attribute(context, attributes[i]));
    return call;
}

static void hide(LLVMBuilderRef builder, LLVMValueRef mask, LLVMValueRef zero) {
    LLVMPositionBuilderBefore(builder, LLVMGetNextInstruction(mask));
    LLVMValueRef wide_zero = LLVMBuildIntCast2(builder, zero, LLVMTypeOf(mask), true, "");
    LLVMValueRef hidden = LLVMBuildXor(builder, mask, wide_zero, "");
    LLVMReplaceAllUsesWith(mask, hidden);
    LLVMSetOperand(hidden, 0, mask);
}

static bool hide_in_function(LLVMBuilderRef builder, LLVMValueRef function) {
    LLVMValueRef *masks = NULL;
    int count = 0;
    EACH_INSTRUCTION (instruction, function)
        if (is_mask(instruction))
            *APPEND(masks, count) = instruction;
    LLVMValueRef zero = count ? build_hidden_zero(builder, function) : NULL;
    for (int i = 0; i < count; i++)
        hide(builder, masks[i], zero);
    free((void *)masks);
    return count > 0;
}

bool masks_hide(Module *module) {
    bool found = false;
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(module->context);
    EACH_FUNCTION (function, module->ir)
        found |= hide_in_function(builder, function);
    LLVMDisposeBuilder(builder);
    return found;
}
