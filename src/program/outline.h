// Sets a recipe's decisions on functions against the sources as they are now.
#pragma once

#include "program/baseline.h"
#include "recipe/recipe.h"

// Gives each decision that still fits its source line, and adds the labels of the others to
// `lapsed`, which may be NULL.
bool outline_recipe(const Baseline *baseline, Recipe *recipe, Strings *lapsed, Error *error);
