// Keeps constructors and destructors in the order of the inputs that they came from.
#pragma once

#include "link/resolution.h"

typedef struct {
    LinkInput *input;
    const char *section; // which tells its priority too
    char *name;
    bool found; // in LTO's objects
} Initialiser;

typedef struct {
    const Resolution *resolution;
    Initialiser *items; // those of the chosen inputs, in order
    int count;
    Strings strangers; // what LTO's objects have besides
} Initialisers;

void initialisers_init(Initialisers *initialisers, const Resolution *resolution);
void initialisers_release(Initialisers *initialisers);

// Empties the lists of one of LTO's objects, and gives their functions names that a stub can use.
// `bytes` are as in elf/patch.h.
void initialisers_detach(Initialisers *initialisers, const Image *image, Buffer *bytes);

// Whether LTO's objects had just the inputs' functions. If not, those concerned are kept out.
bool initialisers_check(const Initialisers *initialisers);

// Adds the stubs that list the functions to `objects`, which has a list for each input.
bool initialisers_place(const Initialisers *initialisers, Strings *objects, Error *error);
