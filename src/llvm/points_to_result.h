// What the points-to analysis finds. Frames and objects are as in ir/effects.h.
#pragma once

#include "llvm/internal.h"
#include "llvm/points_to_graph.h"

typedef struct {
    EffectKind kind;
    LLVMValueRef instruction;
    IntSet objects;
    FieldId member;
    int number;   // of a frame, a probe, an object or an argument
    int omission; // the number of the omitted code that has the effect, from 1
    long long size;
    const char *name;
} FrameEffect;

typedef struct {
    LLVMValueRef function;
    int parent, depth; // -1 and 0 for a frame that all calls of its function share
    IntSet *values;    // for each parameter and instruction, and last for its result
    int value_count;
    FrameEffect *effects; // in the order of the code
    int effect_count;
} PointsToFrame;

typedef struct {
    PointsToGraph graph;
    PointsToFrame *frames;
    int frame_count;
    LLVMTargetDataRef layout;
} PointsTo;

void points_to_free(PointsTo *pointers);

// Returns the key of a global's object. An exported symbol has the same key in every module.
Hash points_to_global_key(LLVMValueRef global);
// Returns the object of a variable or a function.
PointsToObject *points_to_global(PointsTo *pointers, LLVMValueRef global);

// Returns the type of a struct that a function takes by value, though its IR has a pointer; or
// NULL.
LLVMTypeRef points_to_copied_type(LLVMValueRef function, unsigned parameter);
