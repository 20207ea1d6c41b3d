// Sets a recipe's decisions on functions against the sources as they are now.
#pragma once

#include "project/baseline.h"
#include "recipe/recipe.h"

// Gives each decision that still fits its source line, and adds the labels of the others to
// `lapsed`, which may be NULL.
bool stale_decisions_find(const Baseline *baseline, Recipe *recipe, Strings *stale_decisions,
                          Error *error);
