// Keeps constructors and destructors in the order of the inputs that they came from.
#pragma once

#include "link/resolution.h"

typedef struct {
    LinkInput *input;
    const char *section; // whose name includes the priority
    char *name;
    bool found; // in LTO's objects
} Initialiser;

typedef struct {
    const Resolution *resolution;
    Initialiser *items; // of the inputs in LTO, in link order
    int count;
    Strings unexpected; // constructors of LTO's objects that no input has
} Initialisers;

void initialisers_init(Initialisers *initialisers, const Resolution *resolution);
void initialisers_release(Initialisers *initialisers);

// Empties the constructor tables of one of LTO's objects, and gives their functions aliases that a
// stub can refer to. `bytes` is the copy to patch, as in elf/patch.h.
void initialisers_detach(Initialisers *initialisers, const Image *image, Buffer *bytes);

// Whether LTO's objects had exactly the inputs' constructors. If not, the inputs concerned are
// excluded from LTO.
bool initialisers_check(const Initialisers *initialisers);

// Adds stubs with the new constructor tables to `objects`, which has a list for each input.
bool initialisers_place(const Initialisers *initialisers, Strings *objects, Error *error);
