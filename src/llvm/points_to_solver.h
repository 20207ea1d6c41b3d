// The state of the points-to analysis while it runs, and the operations that its rules share. Each
// set here holds locations (points_to_graph.h).
#pragma once

#include "llvm/points_to_result.h"

typedef struct {
    LLVMValueRef function;
    int next;    // another definition of the same name, as in another program; or -1
    bool starts; // the function is main or a constructor
} DefinedFunction;

typedef struct {
    PointsTo *pointers;
    PointsToGraph *graph;
    DefinedFunction *definitions;
    int definition_count;
    Index frames_by_key, definitions_by_key;
    Index slots;   // by value: its index in the `values` of its function's frames
    Index defined; // the global variables that outside code cannot name
    IntSet **constants;
    int constant_count;
    Index constants_by_key;
    long instruction_count; // in all frames
    bool recording;         // effects are recorded, which happens only in the last round
    // The current instruction.
    int frame;
    LLVMValueRef instruction;
} PointsToSolver;

// Leaves `pointers` as it is.
void solver_release(PointsToSolver *solver);

// Whether a value may hold a pointer. A 64-bit integer may, since a union can be passed as one.
bool solver_may_point(LLVMValueRef value);
// Whether a value is a pointer or an aggregate.
bool solver_is_pointer(LLVMValueRef value);

const IntSet *solver_outside(const PointsToSolver *solver);
// Returns the object of a global. A variable that outside code can name escapes.
PointsToObject *solver_global(PointsToSolver *solver, LLVMValueRef global);
// These return where a value of the current frame, or an operand of the current instruction, may
// point.
const IntSet *solver_targets(PointsToSolver *solver, LLVMValueRef value);
const IntSet *solver_operand(PointsToSolver *solver, int index);
// These return the set of a parameter or an instruction in a frame, and of a frame's result.
IntSet *solver_slot(const PointsToSolver *solver, int frame, LLVMValueRef value);
IntSet *solver_result(const PointsToSolver *solver, int frame);
void solver_join_shifted(PointsToSolver *solver, IntSet *set, const IntSet *locations,
                         long long bytes);

// Returns the callee's frame for the current call. A recursive call gets the function's shared
// frame, and so does a `caller` of -1.
int solver_frame_for(PointsToSolver *solver, LLVMValueRef function, int caller);

// Returns the object that the current instruction allocates in the current frame.
PointsToObject *solver_allocate(PointsToSolver *solver, Storage storage);
// Makes a new object the result of the current instruction. `allocator` is NULL for an alloca.
void solver_return_object(PointsToSolver *solver, PointsToObject *object, const char *allocator);

// Records an effect of the current instruction, in the last round. `locations` may be NULL.
void solver_record(PointsToSolver *solver, FrameEffect effect, const IntSet *locations);
