// A function that takes enough of the time to get knobs of its own.
#pragma once

#include "recipe/recipe.h"
#include "stats/compare.h"

// Each compiler has its own hot functions.
enum { MOST_HOT_FUNCTIONS = MOST_PARTS / COMPILER_COUNT };

#define LEAST_HOT_FUNCTION_SHARE 0.03

typedef struct {
    Function function; // it does not own its names
    double share;      // of the time
    double bulk;       // its partition's share of all instructions
} HotFunction;
