// The first steps of verify, refresh and export: the recipe that is there, and the user's build and
// workloads as they are now.
#pragma once

#include "project/baseline.h"

// Starts as {0}.
typedef struct {
    Recipes all;
    Recipe *recipe; // that of the program which the workloads run
    Baseline baseline;
} RecipeStudy;

// Completes the request with the recipe's goal, and with the allowances that its decisions had.
bool recipe_study_run(RecipeStudy *study, Project *project, Request *request, Error *error);
void recipe_study_release(RecipeStudy *study);

// Returns the recipe's source for a compile, as the launcher would find it; or NULL.
const RecipeFile *recipe_study_find_source(const Baseline *baseline, const Recipe *recipe,
                                           const Node *node);
