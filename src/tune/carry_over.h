// Carries a recipe's decisions over to the build as it is now: its compiler, its flags, and the
// names and code of its sources.
#pragma once

#include "project/builder.h"

// Has the builder leave out the sources that the old recipe left out. Returns the compiler that the
// new recipe is to run, and takes the other off the builder's offer.
CompilerKind carry_over_sources(Builder *builder, const Recipe *old);

// Adds the old decisions that still have a meaning to `recipe`, and the labels of the others to
// `dropped`. A decision that needs a profile is added whether or not there is one.
bool carry_over_decisions(const Builder *builder, const Recipe *old, Recipe *recipe,
                          Strings *dropped, Error *error);
