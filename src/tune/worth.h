// Gives a measured worth to the decisions that there was no time to leave out one by one.
//
// The search has measured trials with only some of the winner's decisions, such as the presets and
// earlier incumbents. They form a chain from the baseline to the winner, and each step of that
// chain shows what the decisions which it adds are worth together.
#pragma once

#include "recipe/recipe.h"
#include "search/history.h"

// The recipe's first decisions are the choices of the trial's point, in their order.
void worth_add_shared(const History *history, int trial, Recipe *recipe);
