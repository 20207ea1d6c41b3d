// Prints one warning for a whole build, although each of its files starts a separate launcher.
#pragma once

#include "util/error.h"

// Warns, unless another launcher under the same run of make or ninja already has.
PRINTF_LIKE(1) void warn_once(const char *format, ...);
