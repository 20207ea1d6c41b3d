// The launcher runs one call of a build under the recipe that applies to it.
//
// It never breaks a build. A call with no decisions is left to the caller to run as it is, and a
// step that fails under the recipe is run again without the recipe.
#pragma once

#include <stdbool.h>

// The recipe's folder, or "off".
#define RECIPE_VARIABLE "HONECC_RECIPE"

// The folder that the recipe's names start from, where that is not the one above the recipe.
#define PROJECT_VARIABLE "HONECC_PROJECT"

// The folder where `honecc exec` was run. It is the last place to look for a recipe, and serves a
// build in a folder elsewhere.
#define START_VARIABLE "HONECC_START"

// A folder for profiles. A tuning that cannot replay the build sets it, so that the build makes an
// instrumented program.
#define INSTRUMENT_VARIABLE "HONECC_INSTRUMENT"

// The path of the launcher, for bin/recorder.c.
#define LAUNCHER_VARIABLE "HONECC_LAUNCHER"

// A folder. While it is set, the launcher applies no recipe and leaves a record there for each
// step.
#define RECORD_VARIABLE "HONECC_RECORD"

// Set once a tool has passed through the launcher, so that it is not caught a second time.
#define LAUNCHED_VARIABLE "HONECC_LAUNCHED"

// A folder. While it is set, the launcher does not warn of the guards' exclusions, but leaves a
// file there for each step that has any (see exclusions_pack).
#define EXCLUSIONS_VARIABLE "HONECC_EXCLUSIONS"

// The folder of a tuning's cache, from which the launcher may take results (compile/cache.h).
#define CACHE_VARIABLE "HONECC_TUNING_CACHE"

// A warning with one of these phrases means that the recipe has still been applied.
#define CHANGED_WORDS "have changed since the tuning"
#define EXCLUDED_WORDS "so that the program stays the same"

// Whether a recipe may have decisions for this call, whichever compiler `argv[0]` turns out to run.
bool launch_is_wanted(char *const *argv);

// Runs a call of clang or GCC, and sets `status` to its exit status. If no decision applies to the
// call, does nothing and returns false.
bool launch_compiler(char *const *argv, int *status);
