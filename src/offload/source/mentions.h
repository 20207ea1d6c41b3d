// What code that was not compiled may do with each name in it. There is no tree of such code, and
// it may not even compile here, so this goes by its tokens, and takes the worse reading in doubt.
#pragma once

#include "offload/source/definitions.h"

typedef struct {
    char *name;
    bool is_local;
    unsigned effects; // OMITTED_…
} Mention;

// Starts with the first four.
typedef struct {
    const Definitions *definitions;
    const SourceFile *source;
    int function, at; // where the code would stand
    Mention *items;
    int count;
    unsigned effects; // those of no name
    bool offloads;    // A function that the code calls has a directive.
    Index followed;   // the definitions that have been read
} Mentions;

// Each name also gets `effects`.
void mentions_add(Mentions *mentions, TextRange code, unsigned effects);
void mentions_release(Mentions *mentions);
