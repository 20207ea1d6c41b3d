// Compiles with GCC and a profile. GCC reads a source's counts from a file of their own, which is
// unpacked from the recipe's profile (toolchain/gcda.h) for each compile.
#pragma once

#include "compile/invoke.h"

bool gcc_profile_compile(const ToolInvocation *task, Error *error);

// Only writes the source's counts to `path`, if the profile has any.
bool gcc_profile_write_counts(const ToolInvocation *task, const char *path, Error *error);
