// Makes the objects that replace the inputs in LTO when the link is repeated.
//
// LTO's objects get back the bindings of the user's own symbols, and lose their constructor tables.
// Stubs list the constructors where their inputs stood, so that they run in the same order.
#pragma once

#include "link/resolution.h"

typedef struct {
    Strings *objects; // for each input, the objects that take its place
    int count;
} Replacement;

// If LTO has lost or added a symbol, the inputs concerned are excluded and `valid` is false.
// `replacement` must be released whatever happens.
bool replacement_make(const Resolution *resolution, const char *scratch, Replacement *replacement,
                      bool *valid, Error *error);
void replacement_release(Replacement *replacement);
