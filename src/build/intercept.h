// Makes the environment that sends a build's tools through the launcher, however the build names
// them.
#pragma once

#include "util/error.h"
#include "util/text.h"

// Adds the variables, as NAME=VALUE, which are to override those of this process.
bool intercept_environment(Strings *environment, Error *error);

// Sets the variables in this process, which is about to become the build.
bool intercept_here(Error *error);

// Adds the variables that load one of honecc's libraries into every program.
bool intercept_preload(const char *name, Strings *environment, Error *error);
