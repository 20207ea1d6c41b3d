// Tells a call of a compiler from a mistyped subcommand, which may well name some other program.
// Only the words are examined, and nothing is run.
#pragma once

#include <stdbool.h>

// Whether `argv` calls any compiler, or a wrapper with a compiler after it.
bool command_is_compiler(char *const *argv);

// Returns where the call of clang or GCC starts behind wrappers such as ccache, or NULL.
char **command_behind_wrappers(char **argv);
