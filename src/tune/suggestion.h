// What `suggest` reports.
#pragma once

#include "recipe/exclusion.h"

typedef struct {
    int files, ordered;      // that were looked at, and that got an order
    int decisions;           // no recipe is written without any
    bool linked;             // the bytes are of the linked files, and not of the objects
    double own, stock, best; // for size: the bytes as they are, at -Oz, and under the recipe
    Exclusions exclusions;   // the caller releases them
} Suggestion;
