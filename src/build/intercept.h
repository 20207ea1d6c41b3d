// The environment that sends a build's tools through the launcher, however the build names them.
#pragma once

#include "base/error.h"
#include "base/text.h"

// The path of the launcher, for inject/recorder.c.
#define LAUNCHER_VARIABLE "HONECC_LAUNCHER"

// A folder. While it is set, the launcher applies no recipe and leaves a record there for each
// step.
#define RECORD_VARIABLE "HONECC_RECORD"

// Adds the variables, as NAME=VALUE, to be laid over ours.
bool intercept_environment(Strings *environment, Error *error);
