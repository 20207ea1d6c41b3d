// The environment variables that the launcher reads, and the phrases by which a tuning knows its
// warnings.
#pragma once

// The recipe's folder, or "off".
#define RECIPE_VARIABLE "HONECC_RECIPE"

// The folder that the recipe's names start from, where that is not the one above the recipe.
#define PROJECT_VARIABLE "HONECC_PROJECT"

// The folder to which a tuning will move the recipe that it builds with.
#define FINAL_RECIPE_VARIABLE "HONECC_FINAL_RECIPE"

// A folder for the entries of status.h, in place of the user's cache.
#define STATUS_VARIABLE "HONECC_STATUS"

// If this is 1, a call that misses any of its recipe fails.
#define STRICT_VARIABLE "HONECC_STRICT"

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
