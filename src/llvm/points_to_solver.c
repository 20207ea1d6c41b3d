#include "llvm/points_to_solver.h"

#include "util/memory.h"

#include <stdlib.h>

// Beyond these limits, all calls of a function share one frame.
enum { MOST_INSTRUCTIONS = 300000, MOST_DEPTH = 40 };

static const IntSet no_objects;

const IntSet *solver_outside(const PointsToSolver *solver) {
    return &solver->graph->objects[OBJECT_OUTSIDE]->start;
}

PointsToObject *solver_global(PointsToSolver *solver, LLVMValueRef global) {
    PointsToObject *object = points_to_global(solver->pointers, global);
    if (object->storage == STORAGE_GLOBAL &&
        index_get(&solver->defined, points_to_global_key(global)) < 0)
        points_to_escape(solver->graph, &object->start);
    return object;
}

static void add_constant(PointsToSolver *solver, LLVMValueRef constant, IntSet *set);

static void add_constant_address(PointsToSolver *solver, LLVMValueRef gep, IntSet *set) {
    IntSet base = {0};
    add_constant(solver, LLVMGetOperand(gep, 0), &base);
    points_to_shift(solver->graph, &base, ir_gep_offset(solver->pointers->layout, gep, NULL), set);
    free(base.items);
}

static void add_constant(PointsToSolver *solver, LLVMValueRef constant, IntSet *set) {
    if (LLVMIsAGlobalAlias(constant))
        add_constant(solver, LLVMAliasGetAliasee(constant), set);
    else if (LLVMIsAGlobalValue(constant))
        int_set_add(set, &solver_global(solver, constant)->start);
    else if (LLVMIsAConstantPointerNull(constant))
        int_set_add(set, &solver->graph->objects[OBJECT_NULL]->start);
    else if (ir_is_gep(constant))
        add_constant_address(solver, constant, set);
    else if (LLVMIsAConstant(constant))
        for (int i = 0; i < LLVMGetNumOperands(constant); i++)
            add_constant(solver, LLVMGetOperand(constant, (unsigned)i), set);
}

IntSet *solver_slot(const PointsToSolver *solver, int frame, LLVMValueRef value) {
    return &solver->pointers->frames[frame].values[index_get(&solver->slots, ir_key(value))];
}

const IntSet *solver_targets(PointsToSolver *solver, LLVMValueRef value) {
    if (LLVMIsAInstruction(value) || LLVMIsAArgument(value))
        return solver_slot(solver, solver->frame, value);
    if (!LLVMIsAConstant(value) || LLVMIsAConstantInt(value) || LLVMIsAConstantFP(value))
        return &no_objects;
    int index = index_get(&solver->constants_by_key, ir_key(value));
    if (index >= 0 && solver->constants)
        return solver->constants[index];
    IntSet *set = memory_new(1, sizeof *set);
    add_constant(solver, value, set);
    index_put(&solver->constants_by_key, ir_key(value), solver->constant_count);
    *APPEND(solver->constants, solver->constant_count) = set;
    return set;
}

const IntSet *solver_operand(PointsToSolver *solver, int index) {
    return solver_targets(solver, LLVMGetOperand(solver->instruction, (unsigned)index));
}

bool solver_may_point(LLVMValueRef value) {
    LLVMTypeRef type = LLVMTypeOf(value);
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    return kind == LLVMPointerTypeKind || kind == LLVMStructTypeKind || kind == LLVMArrayTypeKind ||
           (kind == LLVMIntegerTypeKind && LLVMGetIntTypeWidth(type) >= 64);
}

bool solver_is_pointer(LLVMValueRef value) {
    return solver_may_point(value) && LLVMGetTypeKind(LLVMTypeOf(value)) != LLVMIntegerTypeKind;
}

void solver_record(PointsToSolver *solver, FrameEffect effect, const IntSet *locations) {
    if (!solver->recording)
        return;
    PointsToFrame *frame = &solver->pointers->frames[solver->frame];
    effect.instruction = solver->instruction;
    points_to_objects_of(solver->graph, locations ? locations : &no_objects, &effect.objects);
    *APPEND(frame->effects, frame->effect_count) = effect;
}

static bool is_under(const PointsToSolver *solver, int frame, LLVMValueRef function) {
    while (frame > 0 && solver->pointers->frames[frame].function != function)
        frame = solver->pointers->frames[frame].parent;
    return frame > 0;
}

static int add_frame(PointsToSolver *solver, LLVMValueRef function, int caller, int depth) {
    int count = 0;
    for (LLVMValueRef parameter = LLVMGetFirstParam(function); parameter;
         parameter = LLVMGetNextParam(parameter))
        index_put(&solver->slots, ir_key(parameter), count++);
    EACH_INSTRUCTION (instruction, function)
        index_put(&solver->slots, ir_key(instruction), count++);
    *APPEND(solver->pointers->frames, solver->pointers->frame_count) =
        (PointsToFrame){.function = function,
                        .parent = caller,
                        .depth = depth,
                        .values = memory_new((size_t)count + 1, sizeof(IntSet)),
                        .value_count = count + 1};
    solver->instruction_count += count;
    solver->graph->grown = true;
    return solver->pointers->frame_count - 1;
}

int solver_frame_for(PointsToSolver *solver, LLVMValueRef function, int caller) {
    Hash key = hash_number(hash_number(ir_key(function), (uint64_t)caller),
                           caller < 0 ? 0 : ir_key(solver->instruction));
    if (index_get(&solver->frames_by_key, key) >= 0)
        return index_get(&solver->frames_by_key, key);
    int depth = caller < 0 ? 0 : solver->pointers->frames[caller].depth + 1;
    bool shared = caller >= 0 && (solver->instruction_count > MOST_INSTRUCTIONS ||
                                  depth > MOST_DEPTH || is_under(solver, caller, function));
    int index = shared ? solver_frame_for(solver, function, -1)
                       : add_frame(solver, function, caller, depth);
    index_put(&solver->frames_by_key, key, index);
    return index;
}

IntSet *solver_result(const PointsToSolver *solver, int frame) {
    return &solver->pointers->frames[frame].values[solver->pointers->frames[frame].value_count - 1];
}

PointsToObject *solver_allocate(PointsToSolver *solver, Storage storage) {
    return points_to_object(solver->graph,
                            hash_number(ir_key(solver->instruction), (uint64_t)solver->frame),
                            storage, solver->frame, ir_name(solver->instruction));
}

void solver_return_object(PointsToSolver *solver, PointsToObject *object, const char *allocator) {
    points_to_join(solver->graph, solver_slot(solver, solver->frame, solver->instruction),
                   &object->start);
    solver_record(
        solver, (FrameEffect){.kind = EFFECT_ALLOCATE, .number = object->number, .name = allocator},
        &object->start);
}

void solver_join_shifted(PointsToSolver *solver, IntSet *set, const IntSet *locations,
                         long long bytes) {
    IntSet shifted = {0};
    points_to_shift(solver->graph, locations, bytes, &shifted);
    points_to_join(solver->graph, set, &shifted);
    free(shifted.items);
}

void solver_release(PointsToSolver *solver) {
    for (int i = 0; i < solver->constant_count; i++) {
        free(solver->constants[i]->items);
        free(solver->constants[i]);
    }
    Index *const indexes[] = {&solver->frames_by_key, &solver->definitions_by_key, &solver->slots,
                              &solver->defined, &solver->constants_by_key};
    for (int i = 0; i < COUNT(indexes); i++)
        index_release(indexes[i]);
    free((void *)solver->constants);
    free(solver->definitions);
}
