// Keeps -march=native from changing the definitions that a source shares with other sources.
//
// A header may choose a size or an alignment by macros such as __AVX__, and the files that are not
// compiled for this CPU would then disagree with those that are.
#pragma once

#include "compile/invoke.h"

// If the source's headers depend on such macros, adds the -U and -D flags that give the macros the
// values of the user's own compile.
bool native_hide_macros(const ToolInvocation *task, Strings *flags, Error *error);
