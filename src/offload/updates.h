// Places `target update` around the host's code, so that the device's copy is always the true one.
#pragma once

#include "offload/lens.h"

typedef enum { ACCESS_DEVICE, ACCESS_READ, ACCESS_WRITE } AccessKind;

typedef struct {
    int at;
    AccessKind kind;
} Access;

typedef struct {
    const Page *page;
    Access *accesses;
    int count;
    bool device_writes;
    const char *items;
    const char *whole;  // an assignment to this leaves nothing of the old content; or NULL
    const char *deeper; // as for change_add_directive
} Updates;

// False if one of the host's accesses has no statement to itself, with room for lines around it.
// `change` may be NULL.
bool updates_place(const Updates *updates, int first, int last, Change *change);
