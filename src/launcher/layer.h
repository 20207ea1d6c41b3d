// Starts an application under the OpenCL layer. The launcher does this itself where it can, since
// loading honecc-main would add some ten milliseconds to the application's run.
#pragma once

#include "util/text.h"

// Returns the path of a part of honecc that is built only with OpenCL and libclang, or NULL if it
// is missing. The caller frees the path.
char *opencl_part(const char *name, Error *error);

// Adds the variables that load the layer, as NAME=VALUE. `recipe` is a folder, or NULL.
bool layer_environment(const char *recipe, Strings *environment, Error *error);

// Replaces the process with the command, and so returns only on failure. `recipe` is a folder as
// the user has named it, or NULL. If the layer cannot use it, it warns and lets the application
// run.
bool layer_exec(const char *recipe, bool waits, char *const *command, Error *error);
