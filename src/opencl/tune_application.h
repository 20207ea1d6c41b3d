// Tunes the kernels of an unchanged application.
#pragma once

#include "opencl/options.h"

// On a gain the recipe's kernels.json is written; otherwise it is as it was.
bool application_tune(const ClOptions *cl_options, ClResult *result, Error *error);
