// Makes a recipe from the models and experience alone. The user's build runs without it and with
// it, and their program never.
//
// For size, the policy's five orders, -Oz and the user's own flags are each compiled, and the
// smallest object wins; the switches of suggest_knobs.h are then kept where they make it smaller
// still. The other goals take its decisions as they are; with none, each file gets the policy's
// first order.
#pragma once

#include "project/project.h"

typedef struct {
    int files, ordered; // that were looked at, and that got an order
    int decisions;      // no recipe is written without any
    double own, stock,
        best;              // for size: the objects' bytes as they are, at -Oz, and under the recipe
    Exclusions exclusions; // the caller releases them
} Suggestion;

// A recipe that came from a tuning is never replaced. Afterwards the tree holds the build with the
// new one.
bool suggest_build(Project *project, const Request *request, Suggestion *suggestion, Error *error);
