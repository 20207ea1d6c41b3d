// Builds with and without the recipe, and finds out whether it still holds.
#pragma once

#include "tune/recipe_study.h"

// After a gain or no gain the tree holds the build with the recipe; after a loss or a mismatch, the
// one without. The recipe is not changed, except that one that passes is no longer `unchecked`.
// The request takes the recipe's goal.
bool verify_build(Project *project, Request *request, Result *result, Error *error);

// The same, after the study.
bool verify_recipe_holds(RecipeStudy *study, Result *result, Error *error);
