// Works out where every pointer of a program may lead, on any path, and what each instruction may
// therefore read and write. Frames and objects are as in base/deeds.h.
//
// It is Andersen's analysis: all frames are walked again and again, until no set grows.
#pragma once

#include "ir/heap.h"
#include "ir/inner.h"

typedef struct {
    Act act;
    LLVMValueRef instruction;
    Set objects;
    Tag tag;
    int number;   // of a frame, a probe or an object
    int omission; // the number of the omitted code that does it, from 1
    long long size;
    const char *name;
} Effect;

typedef struct {
    LLVMValueRef function;
    int parent, depth; // -1 and 0 for one that all calls of its function share
    Set *values;       // for each parameter and instruction, and last for its result
    int value_count;
    Effect *effects; // in the order of the code
    int effect_count;
} Frame;

typedef struct {
    Heap heap;
    Frame *frames;
    int frame_count;
    LLVMTargetDataRef layout;
} Pointers;

// The modules are unoptimised, with lines. If the program is `open`, code that is not among them
// may call whatever they export.
bool pointers_analyse(Module *const *modules, int count, bool open, Pointers *pointers,
                      Error *error);
void pointers_release(Pointers *pointers);

// The object of a variable or a function.
Object *pointers_global(Pointers *pointers, LLVMValueRef global);
