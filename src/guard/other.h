// Makes the other compiler match the user's own, both in its defaults and under the user's flags.
#pragma once

#include "compile/invoke.h"

// Adds the flags for the hardening that the other compiler would lack. Sets `reason`, which the
// caller frees, if that compiler cannot replace the user's for this source.
bool other_match(const ToolInvocation *task, Strings *flags, char **reason, Error *error);
