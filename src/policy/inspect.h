// The features of one file, for people: of its module, or of each function, loop or block.
#pragma once

#include "policy/observer.h"
#include "policy/server.h"

#include "base/text.h"

typedef struct {
    const char *path;
    const char *flags;  // for clang, after -O3; may be NULL
    const char *passes; // a pipeline to run first, or NULL
    Grain grain;
} Inspection;

typedef struct {
    Features features;
    char *function; // "" for a module
    char *name;     // "module", "function", "loop.2", "block.7"
} Portion;

// Starts as {0}.
typedef struct {
    Portion *items;
    int count;
} Portions;

bool inspect_file(const Inspection *inspection, Portions *portions, Error *error);
// The same of the module that is open.
bool portions_fetch(Server *server, Grain grain, Portions *portions, Error *error);
void portions_release(Portions *portions);
