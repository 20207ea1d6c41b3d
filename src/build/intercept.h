// The environment that sends a build's tools through the launcher, however the build names them.
#pragma once

#include "base/error.h"
#include "base/text.h"

// Adds the variables, as NAME=VALUE, to be laid over ours.
bool intercept_environment(Strings *environment, Error *error);
