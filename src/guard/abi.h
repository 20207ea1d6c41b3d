// Checks whether another compiler, or more instruction sets, would change a source's ABI.
//
// The source is compiled both ways with debug information, which tells how its types are laid out.
#pragma once

#include "compile/invoke.h"

// Sets `reason`, which the caller frees, if the plan's compiler with `flags` would change the ABI.
bool abi_check(const ToolInvocation *task, const Strings *flags, char **reason, Error *error);
