// Lists what no longer fits a recipe, after the user's build has run under it.
#pragma once

#include "tune/recipe_study.h"

// Adds each such file, followed by what differs.
void misfits_list(const RecipeStudy *study, Strings *misfits);
