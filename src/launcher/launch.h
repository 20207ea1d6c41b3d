// The launcher runs one call of a build under the recipe that applies to it.
//
// It never breaks a build. A call with no decisions is left to the caller to run as it is, and a
// step that fails under the recipe is run again without the recipe. Whatever an optimised build
// misses of its recipe is reported (status.h).
#pragma once

#include "launcher/variables.h"

#include <stdbool.h>

// Whether a recipe may have decisions for this call, whichever compiler `argv[0]` turns out to run.
bool launch_is_wanted(char *const *argv);

// Runs a call of clang or GCC, and sets `status` to its exit status. If no decision applies to the
// call, does nothing and returns false.
bool launch_compiler(char *const *argv, int *status);
