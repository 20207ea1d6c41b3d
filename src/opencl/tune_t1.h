// Tunes a problem in the T1 format, and writes what was tried in the T4 format.
#pragma once

#include "opencl/options.h"

bool t1_tune(const ClOptions *options, const char *path, ClResult *result, Error *error);
