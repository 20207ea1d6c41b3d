// The recipe that is there when a tuning begins.
#pragma once

#include "program/factory.h"

// Starts as {0}.
typedef struct {
    Recipes all;
    const Recipe *own; // that of the program which is tuned, if the tuning can start from it
} Earlier;

// A damaged one is warned of. One that honecc must not replace is an error.
bool earlier_load(Earlier *earlier, const Request *request, Error *error);

// Sets `own`, now that the factory knows the program.
bool earlier_choose(Earlier *earlier, const Factory *factory, Error *error);
