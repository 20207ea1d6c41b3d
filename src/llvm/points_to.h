// Works out where every pointer of a program may lead, on any path, and what each instruction may
// therefore read and write. Frames and objects are as in ir/effects.h.
//
// It is Andersen's analysis: all frames are walked again and again, until no set grows.
#pragma once

#include "llvm/internal.h"
#include "llvm/points_to_graph.h"

typedef struct {
    EffectKind kind;
    LLVMValueRef instruction;
    IntSet objects;
    FieldId tag;
    int number;   // of a frame, a probe or an object
    int omission; // the number of the omitted code that does it, from 1
    long long size;
    const char *name;
} FrameEffect;

typedef struct {
    LLVMValueRef function;
    int parent, depth; // -1 and 0 for one that all calls of its function share
    IntSet *values;    // for each parameter and instruction, and last for its result
    int value_count;
    FrameEffect *effects; // in the order of the code
    int effect_count;
} Frame;

typedef struct {
    PointsToGraph heap;
    Frame *frames;
    int frame_count;
    LLVMTargetDataRef layout;
} PointsTo;

// The modules are unoptimised, with lines. If the program is `open`, code that is not among them
// may call whatever they export.
bool points_to_analyse(Module *const *modules, int count, bool open, PointsTo *pointers,
                       Error *error);
void points_to_free(PointsTo *pointers);

// The object of a variable or a function.
Object *points_to_global(PointsTo *pointers, LLVMValueRef global);

// The type of a struct that a function takes by value, though its IR has a pointer; else NULL.
LLVMTypeRef points_to_copied_type(LLVMValueRef function, unsigned parameter);
