#include "llvm/points_to_transfer.h"

#include "llvm/points_to_external.h"

#include <stdlib.h>
#include <string.h>

// The callee gets a copy of a struct that is passed by value.
static const IntSet *pass_argument(PointsToSolver *solver, int callee, unsigned index) {
    const IntSet *targets = solver_operand(solver, (int)index);
    LLVMValueRef parameter = LLVMGetParam(solver->pointers->frames[callee].function, index);
    LLVMTypeRef type = points_to_copied_type(solver->pointers->frames[callee].function, index);
    if (!type)
        return targets;
    PointsToObject *copy =
        points_to_object(solver->graph, hash_number(ir_key(parameter), (uint64_t)callee),
                         STORAGE_STACK, callee, ir_name(parameter));
    points_to_copy(solver->graph, &copy->start, targets,
                   (long long)LLVMABISizeOfType(solver->pointers->layout, type));
    solver_record(solver, (FrameEffect){.kind = EFFECT_READ, .number = (int)index}, targets);
    return &copy->start;
}

static void call_defined(PointsToSolver *solver, LLVMValueRef function) {
    int callee = solver_frame_for(solver, function, solver->frame);
    int caller = solver->frame;
    LLVMValueRef call = solver->instruction;
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++) {
        if (i < LLVMCountParams(function))
            points_to_join(solver->graph, &solver->pointers->frames[callee].values[i],
                           pass_argument(solver, callee, i));
        else if (solver_is_pointer(LLVMGetOperand(call, i)))
            points_to_escape(solver->graph, solver_operand(solver, (int)i));
    }
    solver_record(solver,
                  (FrameEffect){.kind = EFFECT_CALL, .number = callee, .name = ir_name(function)},
                  NULL);
    // A shared frame is walked once in each round, and in the last round every frame is.
    if (!solver->recording && solver->pointers->frames[callee].parent == caller)
        solver_walk_frame(solver, callee);
    solver->frame = caller;
    solver->instruction = call;
    points_to_join(solver->graph, solver_slot(solver, caller, call), solver_result(solver, callee));
}

// Through a table of virtual functions, a call seems to lead to all of them. Those that need more
// arguments than the call has are left out.
static void call_object(PointsToSolver *solver, int target, bool direct) {
    const PointsToObject *object = solver->graph->objects[target];
    if (target != OBJECT_OUTSIDE && object->storage != STORAGE_CODE)
        return;
    int definition = index_get(&solver->definitions_by_key, hash_number(0, (uint64_t)target));
    solver_call_external(solver, object->name, definition >= 0);
    for (; definition >= 0 && solver->definitions;
         definition = solver->definitions[definition].next) {
        LLVMValueRef function = solver->definitions[definition].function;
        if (direct || LLVMCountParams(function) <= LLVMGetNumArgOperands(solver->instruction))
            call_defined(solver, function);
    }
}

static void walk_call(PointsToSolver *solver) {
    LLVMValueRef callee = LLVMGetCalledValue(solver->instruction);
    IntSet targets = {0};
    points_to_objects_of(solver->graph,
                         LLVMIsAInlineAsm(callee) ? solver_outside(solver)
                                                  : solver_targets(solver, callee),
                         &targets);
    for (int i = 0; i < targets.count; i++)
        call_object(solver, targets.items[i], LLVMIsAConstant(callee) != NULL);
    free(targets.items);
}

// Whether a pointer is made a number only to be subtracted from another, which lets neither escape.
static bool is_only_subtracted(LLVMValueRef number) {
    EACH_USE (use, number) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMGetInstructionOpcode(user) != LLVMSub ||
            !LLVMIsAPtrToIntInst(LLVMGetOperand(user, 0)) ||
            !LLVMIsAPtrToIntInst(LLVMGetOperand(user, 1)))
            return false;
    }
    return true;
}

// Returns the member that an address names, or {0} if it names none.
static FieldId member_of(LLVMValueRef address) {
    if (!LLVMIsAGetElementPtrInst(address) || LLVMGetNumOperands(address) != 3)
        return (FieldId){0};
    LLVMTypeRef type = LLVMGetGEPSourceElementType(address);
    const char *name = LLVMGetTypeKind(type) == LLVMStructTypeKind ? LLVMGetStructName(type) : NULL;
    if (!name)
        return (FieldId){0};
    // Clang numbers nameless structs and the instances of a template anew in each module, so their
    // names do not identify them across modules.
    bool named = !strstr(name, "anon") && strchr(name, '.') == strrchr(name, '.');
    Hash record = named ? hash_text(0, name) : ir_key(type);
    return (FieldId){.record = (int)(record >> 34) + 1,
                     .field = (int)LLVMConstIntGetZExtValue(LLVMGetOperand(address, 2))};
}

static void walk_access(PointsToSolver *solver, IntSet *own) {
    bool stores = LLVMIsAStoreInst(solver->instruction) != NULL;
    LLVMValueRef value = stores ? LLVMGetOperand(solver->instruction, 0) : solver->instruction;
    FieldId member = member_of(LLVMGetOperand(solver->instruction, stores));
    const IntSet *addresses = solver_operand(solver, stores);
    IntSet anywhere = {0}, loaded = {0};
    // An aggregate may hold pointers at any offset.
    if (solver_may_point(value) &&
        LLVMABISizeOfType(solver->pointers->layout, LLVMTypeOf(value)) > sizeof(void *)) {
        points_to_shift(solver->graph, addresses, ANY_OFFSET, &anywhere);
        addresses = &anywhere;
    }
    if (solver_may_point(value) && stores)
        points_to_store(solver->graph, addresses, member, solver_operand(solver, 0));
    else if (solver_may_point(value))
        points_to_load(solver->graph, addresses, member, &loaded);
    points_to_join(solver->graph, own, &loaded);
    solver_record(solver,
                  (FrameEffect){.kind = stores ? EFFECT_WRITE : EFFECT_READ, .member = member},
                  addresses);
    // An atomic or volatile access may signal another thread, which then acts as outside code does.
    if (LLVMGetOrdering(solver->instruction) != LLVMAtomicOrderingNotAtomic ||
        LLVMGetVolatile(solver->instruction))
        solver_record(solver, (FrameEffect){.kind = EFFECT_CALL, .number = FRAME_OUTSIDE}, NULL);
    free(loaded.items);
    free(anywhere.items);
}

// Only a member's offset is kept, since a pointer that steps through an array would take every
// offset.
static long long member_offset(const PointsToSolver *solver) {
    for (int i = 1; i < LLVMGetNumOperands(solver->instruction); i++) {
        LLVMValueRef index = LLVMIsAConstantInt(LLVMGetOperand(solver->instruction, (unsigned)i));
        if (!index || (i == 1 && !LLVMIsNull(index)))
            return ANY_OFFSET;
    }
    return ir_gep_offset(solver->pointers->layout, solver->instruction, NULL);
}

static void walk_variable(PointsToSolver *solver) {
    PointsToObject *object = solver_allocate(solver, STORAGE_STACK);
    object->is_pointer =
        LLVMGetTypeKind(LLVMGetAllocatedType(solver->instruction)) == LLVMPointerTypeKind &&
        LLVMIsAConstant(LLVMGetOperand(solver->instruction, 0));
    solver_return_object(solver, object, NULL);
}

static void walk_instruction(PointsToSolver *solver) {
    IntSet *own = solver_slot(solver, solver->frame, solver->instruction);
    int count = LLVMGetNumOperands(solver->instruction);
    switch (LLVMGetInstructionOpcode(solver->instruction)) {
    case LLVMAlloca:
        walk_variable(solver);
        break;
    case LLVMLoad:
    case LLVMStore:
        walk_access(solver, own);
        break;
    case LLVMCall:
    case LLVMInvoke:
        walk_call(solver);
        break;
    case LLVMRet:
        if (count)
            points_to_join(solver->graph, solver_result(solver, solver->frame),
                           solver_operand(solver, 0));
        break;
    case LLVMPtrToInt:
        if (!is_only_subtracted(solver->instruction))
            points_to_escape(solver->graph, solver_operand(solver, 0));
        break;
    case LLVMIntToPtr:
    case LLVMLandingPad:
    case LLVMVAArg:
        if (count)
            points_to_escape(solver->graph, solver_operand(solver, 0));
        points_to_join(solver->graph, own, solver_outside(solver));
        break;
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg:
    case LLVMCallBr:
        points_to_escape(solver->graph, solver_operand(solver, count - 1));
        solver_call_unknown(solver, "");
        break;
    case LLVMGetElementPtr:
        solver_join_shifted(solver, own, solver_operand(solver, 0), member_offset(solver));
        break;
    default:
        for (int i = 0; solver_may_point(solver->instruction) && i < count; i++) {
            if (LLVMIsABinaryOperator(solver->instruction))
                solver_join_shifted(solver, own, solver_operand(solver, i), ANY_OFFSET);
            else
                points_to_join(solver->graph, own, solver_operand(solver, i));
        }
    }
}

void solver_walk_frame(PointsToSolver *solver, int frame) {
    EACH_INSTRUCTION (instruction, solver->pointers->frames[frame].function) {
        solver->frame = frame;
        solver->instruction = instruction;
        walk_instruction(solver);
    }
}
