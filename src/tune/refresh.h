// Takes a new profile for a recipe's decisions and confirms them, with no search.
#pragma once

#include "project/builder.h"

// The recipe is replaced only if the new one gains. `result->stale_decisions` lists the decisions
// that it has lost.
bool refresh_build(Project *project, Request *request, Result *result, Error *error);

// The same, for an open builder. Without an `old` recipe, the decisions are PGO and LTO.
bool refresh_decisions(Builder *builder, const Recipe *old, Result *result, Error *error);

// Gives the recipe new profiles for its decisions. One for which there is none is dropped.
bool refresh_take_profiles(Builder *builder, Recipe *recipe, Error *error);
