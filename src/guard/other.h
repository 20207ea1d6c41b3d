// Has the other compiler do what the user's own does, unasked or by the user's flags.
#pragma once

#include "compile/invoke.h"

// Adds the flags for the hardening that it would lack; or sets `reason`, for the caller to free, if
// it cannot stand in for this source.
bool other_match(const ToolInvocation *task, Strings *flags, char **reason, Error *error);
