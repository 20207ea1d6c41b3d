// Proposes `target update` around the host's accesses, from whole statements down to the branch or
// the element that needs one. It proposes more than is needed; the proof keeps the finest that do.
#pragma once

#include "offload/analysis/accesses.h"
#include "offload/analysis/additions.h"

typedef enum { ACCESS_DEVICE, ACCESS_READ, ACCESS_WRITE } AccessKind;

typedef struct {
    const Effect *origin;
    AccessKind kind;
} UpdateAccess;

typedef struct {
    const ProgramEffects *program;
    Additions *additions;
    int proposal;
    const IntSet *objects;
    const Strings *items; // in the words of the function
    bool device_writes;
    // These are of one function.
    const SourceFile *source;
    UpdateAccess *accesses;
    int count;
    int calls; // how many deep it may go into callees
} Updates;

AccessKind access_kind(const Access *access);
// Leaves out a read of what no kernel writes. The owner frees `accesses`.
void updates_add_access(Updates *updates, const Effect *origin, AccessKind kind);
void updates_propose(const Updates *updates, int first, int last);
