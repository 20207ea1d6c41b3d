// The objects that take the place of a link's chosen inputs.
//
// LTO's objects get back the bindings of the user's own symbols, and give up their constructors. A
// small object then lists those where their inputs stood, so that they run in the same order.
#pragma once

#include "link/resolution.h"

typedef struct {
    Strings *objects; // for each input, those that stand in its place
    int count;
} Replacement;

// Where LTO has lost or added a symbol, the inputs concerned are kept out and `sound` is false.
// `replacement` must be released whatever happens.
bool replacement_make(const Resolution *resolution, const char *scratch, Replacement *replacement,
                      bool *sound, Error *error);
void replacement_release(Replacement *replacement);
