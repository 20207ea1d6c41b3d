// The recipe that is there when a tuning begins.
#pragma once

#include "project/builder.h"

// Starts as {0}.
typedef struct {
    Recipes all;
    const Recipe *own; // that of the program which is tuned, if the tuning can start from it
} PreviousRecipe;

// A damaged recipe causes a warning. A file that honecc must not replace is an error.
bool previous_recipe_load(PreviousRecipe *previous, const Request *request, Error *error);

// Sets `own`, now that the builder knows the program.
bool previous_recipe_choose(PreviousRecipe *previous, const Builder *builder, Error *error);
