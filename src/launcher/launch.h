// The launcher: runs one call of a build under the recipe that applies to it.
//
// It never breaks a build. A call with no decisions is left to the caller to run as it is, and a
// step that fails under the recipe is run again without it.
#pragma once

#include <stdbool.h>

// The recipe's folder, or "off".
#define RECIPE_VARIABLE "HONECC_RECIPE"

// The folder that the recipe's names start from, where that is not the one above the recipe.
#define PROJECT_VARIABLE "HONECC_PROJECT"

// Where `honecc exec` was run: the last place to look for a recipe, for a build in a folder
// elsewhere.
#define START_VARIABLE "HONECC_START"

// A folder, set by a tuning that cannot replay the build, to have the build make a program that
// profiles.
#define INSTRUMENT_VARIABLE "HONECC_INSTRUMENT"

// The path of the launcher, for bin/recorder.c.
#define LAUNCHER_VARIABLE "HONECC_LAUNCHER"

// A folder. While it is set, the launcher applies no recipe and leaves a record there for each
// step.
#define RECORD_VARIABLE "HONECC_RECORD"

// Set once a tool has passed through the launcher, so that it is not caught a second time.
#define LAUNCHED_VARIABLE "HONECC_LAUNCHED"

// A folder. While it is set, the launcher leaves a file there for each step that the guards have
// kept something from (see exclusions_pack), and does not warn of it.
#define EXCLUSIONS_VARIABLE "HONECC_EXCLUSIONS"

// These tell the warnings after which the recipe has still been applied from all the others.
#define CHANGED_WORDS "have changed since the tuning"
#define EXCLUDED_WORDS "so that the program stays the same"

// Whether a recipe may have decisions for this call, whichever compiler `argv[0]` turns out to run.
bool launch_is_wanted(char *const *argv);

// Runs a call of clang or GCC and gives its exit status; or, if no decision applies to it, does
// nothing and returns false.
bool launch_compiler(char *const *argv, int *status);
