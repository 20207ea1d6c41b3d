// Makes the arguments that a T1 problem declares.
#pragma once

#include "opencl/problem.h"

// Writes the baseline's launch as the layer would have (inject/notes.h). `float_bytes` has room for
// MOST_ARGUMENTS.
bool filling_capture(Problem *problem, const char *stem, int *float_bytes, Error *error);
