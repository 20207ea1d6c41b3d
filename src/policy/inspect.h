// Extracts the features of one file, to show them: those of its module, or of each function, loop
// or block.
#pragma once

#include "policy/observation.h"
#include "policy/server.h"
#include "util/text.h"

typedef struct {
    const char *path;
    const char *flags;  // for clang, after -O3; may be NULL
    const char *passes; // a pipeline to run first, or NULL
    Granularity granularity;
} Inspection;

typedef struct {
    Features features;
    char *function; // "" for a module
    char *name;     // "module", "function", "loop.2", "block.7"
} FeatureRow;

// Starts as {0}.
typedef struct {
    FeatureRow *items;
    int count;
} FeatureRows;

bool inspect_file(const Inspection *inspection, FeatureRows *rows, Error *error);
// Does the same for the module that the server has open.
bool feature_rows_fetch(Server *server, Granularity granularity, FeatureRows *rows, Error *error);
void feature_rows_release(FeatureRows *rows);
