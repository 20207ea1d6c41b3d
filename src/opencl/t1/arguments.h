// Creates the kernel arguments that a T1 problem declares.
#pragma once

#include "opencl/t1/problem.h"

// The most that a problem's arguments may hold.
enum { ARGUMENT_MEBIBYTES = 512 };

// Writes the baseline's launch as the layer would have (opencl/protocol.h). `float_bytes` has room
// for MOST_ARGUMENTS.
bool t1_capture_arguments(Problem *problem, const char *stem, int *float_bytes, Error *error);
