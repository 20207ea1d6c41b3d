#include "llvm/points_to_external.h"

#include "ir/probes.h"
#include "llvm/libc_model.h"
#include "llvm/omitted.h"

#include <stdlib.h>
#include <string.h>

static const IntSet no_objects;

void solver_call_unknown(PointsToSolver *solver, const char *name) {
    for (int i = 0; i < LLVMGetNumOperands(solver->instruction); i++) {
        LLVMValueRef value = LLVMGetOperand(solver->instruction, (unsigned)i);
        // The last operand is the callee, which does not escape by being called.
        if (solver_is_pointer(value) &&
            (i + 1 < LLVMGetNumOperands(solver->instruction) || !LLVMIsAFunction(value)))
            points_to_escape(solver->graph, solver_operand(solver, i));
    }
    if (solver_is_pointer(solver->instruction))
        points_to_join(solver->graph, solver_slot(solver, solver->frame, solver->instruction),
                       solver_outside(solver));
    solver_record(solver, (FrameEffect){.kind = EFFECT_CALL, .number = FRAME_OUTSIDE, .name = name},
                  NULL);
}

static long long constant_argument(const PointsToSolver *solver, unsigned index,
                                   long long otherwise) {
    LLVMValueRef constant = LLVMIsAConstantInt(LLVMGetOperand(solver->instruction, index));
    return constant ? LLVMConstIntGetSExtValue(constant) : otherwise;
}

static void model_argument(PointsToSolver *solver, const FunctionModel *model, const char *name,
                           int index, char letter) {
    bool points = solver_is_pointer(LLVMGetOperand(solver->instruction, (unsigned)index));
    const IntSet *targets = points ? solver_operand(solver, index) : &no_objects;
    if (letter == 'c')
        points_to_copy(solver->graph, solver_operand(solver, 0), targets,
                       constant_argument(solver, 2, ANY_OFFSET));
    if (letter == 'm')
        points_to_copy(solver->graph, &solver_allocate(solver, model->allocates)->start, targets,
                       ANY_OFFSET);
    if (letter == 'p') {
        const PointsToObject *object = solver_allocate(solver, STORAGE_FRESH);
        points_to_store(solver->graph, targets, (FieldId){0}, &object->start);
        solver_record(
            solver, (FrameEffect){.kind = EFFECT_ALLOCATE, .number = object->number, .name = name},
            &object->start);
    }
    if (targets->count && strchr("rwcm", letter))
        solver_record(solver, (FrameEffect){.kind = EFFECT_READ, .number = index}, targets);
    if (targets->count && strchr("wop", letter))
        solver_record(solver, (FrameEffect){.kind = EFFECT_WRITE, .number = index}, targets);
    if (targets->count && strchr("fm", letter))
        solver_record(solver, (FrameEffect){.kind = EFFECT_FREE, .number = index}, targets);
    if (!model->allocates && solver_is_pointer(solver->instruction))
        solver_join_shifted(solver, solver_slot(solver, solver->frame, solver->instruction),
                            targets, ANY_OFFSET);
}

static void call_library(PointsToSolver *solver, const FunctionModel *model, const char *name) {
    const char *letter = model->arguments;
    for (int i = 0; i < (int)LLVMGetNumArgOperands(solver->instruction); i++) {
        model_argument(solver, model, name, i, *letter);
        if (letter[1])
            letter++;
    }
    if (model->allocates)
        solver_return_object(solver, solver_allocate(solver, model->allocates), name);
    if (model->kind)
        solver_record(solver, (FrameEffect){.kind = model->kind, .name = name}, NULL);
}

static void add_arguments(const PointsToSolver *solver, bool only_this, IntSet *locations) {
    const PointsToFrame *frame = &solver->pointers->frames[solver->frame];
    for (unsigned i = 0; i < LLVMCountParams(frame->function); i++)
        if (!only_this || text_equal(ir_name(LLVMGetParam(frame->function, i)), "this"))
            int_set_add(locations, &frame->values[i]);
}

// Returns the name that a call of OMITTED stands for, or "".
static const char *omitted_name(LLVMValueRef call) {
    LLVMValueRef name = LLVMIsAGlobalVariable(LLVMGetOperand(call, 3));
    if (!name || !LLVMIsConstantString(LLVMGetInitializer(name)))
        return "";
    size_t length;
    return LLVMGetAsString(LLVMGetInitializer(name), &length);
}

static void call_omitted(PointsToSolver *solver) {
    unsigned effects = (unsigned)constant_argument(solver, 1, 0);
    IntSet variables = {0}, read = {0}, written = {0};
    int_set_add(&variables, solver_operand(solver, 2));
    const char *text = omitted_name(solver->instruction);
    omitted_find_globals(solver->graph, text, STORAGE_GLOBAL, &variables);
    // Omitted code may call a function that offloads with data of its own.
    IntSet functions = {0};
    if (effects & OMITTED_ENTERS)
        omitted_find_globals(solver->graph, text, STORAGE_CODE, &functions);
    points_to_escape(solver->graph, &functions);
    free(functions.items);
    if (effects & (OMITTED_OF_THIS | OMITTED_OF_ARGUMENTS))
        add_arguments(solver, !(effects & OMITTED_OF_ARGUMENTS), &variables);
    omitted_apply(solver->graph, &variables, effects, &read, &written);

    int omission = (int)constant_argument(solver, 0, 0) + 1;
    solver_record(solver,
                  (FrameEffect){.kind = effects & OMITTED_AT_ANY_TIME ? EFFECT_HAZARD : EFFECT_READ,
                                .omission = omission},
                  &read);
    if (written.count)
        solver_record(solver, (FrameEffect){.kind = EFFECT_WRITE, .omission = omission}, &written);
    if (effects & OMITTED_CALLS)
        solver_record(
            solver,
            (FrameEffect){.kind = EFFECT_CALL, .number = FRAME_OUTSIDE, .omission = omission},
            NULL);
    if (effects & (OMITTED_JUMPS | OMITTED_RETURNS | OMITTED_EXITS))
        solver_record(
            solver,
            (FrameEffect){.kind = EFFECT_NONLOCAL, .number = (int)effects, .omission = omission},
            NULL);
    free(written.items);
    free(read.items);
    free(variables.items);
}

static bool touches_pointers(LLVMValueRef call) {
    for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
        if (solver_is_pointer(LLVMGetOperand(call, i)))
            return true;
    return false;
}

void solver_call_external(PointsToSolver *solver, const char *name, bool defined) {
    const FunctionModel *model = defined ? NULL : libc_model_of(name);
    if (text_equal(name, "__cxa_begin_catch"))
        solver_record(solver, (FrameEffect){.kind = EFFECT_CATCH}, NULL);
    if (text_equal(name, PROBE)) {
        solver_record(solver,
                      (FrameEffect){.kind = EFFECT_PROBE,
                                    .number = (int)constant_argument(solver, 0, 0),
                                    .size = constant_argument(solver, 2, 0)},
                      solver_operand(solver, 1));
    } else if (text_equal(name, MARK)) {
        solver_record(solver,
                      (FrameEffect){.kind = EFFECT_MARK,
                                    .number = (int)constant_argument(solver, 0, 0),
                                    .size = constant_argument(solver, 1, 0)},
                      NULL);
    } else if (text_equal(name, OMITTED)) {
        call_omitted(solver);
    } else if (model) {
        call_library(solver, model, name);
    } else if (!defined && (!text_starts(name, "llvm.") || touches_pointers(solver->instruction))) {
        solver_call_unknown(solver, name);
    }
}
