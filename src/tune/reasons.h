// Says why a decision on a function or loop gains, where what that code does at run time explains
// it.
#pragma once

#include "tune/space.h"

// Returns a sentence without its full stop, or NULL. `decision` is as in a SiteEffect. The caller
// frees the text.
char *reason_for(const char *decision, const SiteFeatures *features);

// Gives reasons to the decisions of the point's recipe.
void reasons_add(const BuildSpace *build_space, const Point *point, Recipe *recipe);
