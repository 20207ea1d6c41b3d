// Keeps -march=native from changing what a source shares with others.
//
// A header may choose a size or an alignment by macros such as __AVX__, and the files that are not
// compiled for this CPU would then disagree with those that are.
#pragma once

#include "compile/invoke.h"

// If the source's headers look at such macros, adds the flags that put them back as the user has
// them.
bool native_hide_macros(const ToolInvocation *task, Strings *flags, Error *error);
