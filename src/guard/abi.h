// Whether another compiler, or more instructions, would change a source's ABI.
//
// The source is compiled both ways with debug information, which tells how its types are laid out.
#pragma once

#include "compile/invoke.h"

// Sets `reason`, for the caller to free, if the plan's compiler with these flags would.
bool abi_check(const ToolInvocation *task, const Strings *flags, char **reason, Error *error);
