// Works out what omitted code may do with each name in it. Such code has no syntax tree, and may
// not even compile here, so the scan goes by tokens and assumes the worst when in doubt.
#pragma once

#include "offload/source/definitions.h"

typedef struct {
    char *name;
    bool is_local;
    unsigned effects; // OMITTED_…
} Mention;

// The caller sets the first four fields, and zeroes the rest.
typedef struct {
    const SourceDefinitions *definitions;
    const SourceFile *source;
    int function, at; // where the code would stand
    Mention *items;
    int count;
    unsigned effects; // the effects that belong to no name
    bool offloads;    // A function that the code calls has a directive.
    Index followed;   // the definitions that have been read
} Mentions;

// Scans the code. Each name in it also gets `effects`.
void mentions_add(Mentions *mentions, TextRange code, unsigned effects);
void mentions_release(Mentions *mentions);
