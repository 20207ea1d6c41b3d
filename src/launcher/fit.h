// Decides whether a recipe is for the compiler that a call runs.
#pragma once

#include "recipe/recipe.h"
#include "toolchain/command.h"

typedef enum {
    FIT_YES,
    FIT_MISSED, // the call must go without the recipe, and the user should know
    FIT_CROSS,  // the call is for another system, and is none of the recipe's business
} Fit;

// For FIT_MISSED, `error` has the cause and the remedy.
Fit fit_check(const Recipe *recipe, const CompilerCommand *call, Error *error);
