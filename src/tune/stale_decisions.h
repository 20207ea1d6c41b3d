// Sets a recipe's decisions on functions against the sources as they are now.
#pragma once

#include "project/baseline.h"
#include "recipe/recipe.h"

// Gives each decision that still fits its source line, and adds the labels of the others to
// `stale_decisions`, which may be NULL.
bool stale_decisions_find(const Baseline *baseline, Recipe *recipe, Strings *stale_decisions,
                          Error *error);

// Gives each of the recipe's functions the checksum that it has now, or 0 if it is gone.
bool stale_decisions_renew(const Baseline *baseline, Recipe *recipe, Error *error);
