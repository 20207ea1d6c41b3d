// Proposes `target update` around the host's accesses, from whole statements down to the branch or
// the element that needs one. More updates are proposed than are needed; the proof keeps the finest
// that suffice.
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
    const Strings *items; // spelled as the current function names them
    bool device_writes;
    // These describe the current function.
    const SourceFile *source;
    UpdateAccess *accesses;
    int count;
    int calls; // how many more levels of callees may be entered
} Updates;

AccessKind access_kind(const Access *access);
// Ignores a read of memory that no kernel writes. The owner of `updates` frees its `accesses`.
void updates_add_access(Updates *updates, const Effect *origin, AccessKind kind);
void updates_propose(const Updates *updates, int first, int last);
