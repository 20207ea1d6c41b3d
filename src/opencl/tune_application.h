// Tunes the kernels of an unchanged application.
#pragma once

#include "opencl/options.h"

// Writes the recipe's kernels.json if there is a gain, and otherwise leaves it as it was.
bool application_tune(const ClOptions *options, ClResult *result, Error *error);
