// Finds out whether a link takes objects that are not up to date with its recipe.
#pragma once

#include "launcher/lookup.h"

// Fails, with the cause and the remedy, if an object of a listed source was compiled under another
// recipe or under none, or if a listed source is gone.
bool mixed_objects_check(const Lookup *lookup, const Recipe *recipe, const CompilerCommand *call,
                         Error *error);
