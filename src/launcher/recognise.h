// Tells a call of a compiler from a guess at a subcommand, which may well name some other program.
// It goes by the words alone, and runs none of them.
#pragma once

#include <stdbool.h>

// Whether `argv` calls a compiler of any make, or a wrapper with a compiler after it.
bool command_is_compiler(char *const *argv);

// Where the call of clang or GCC starts behind wrappers such as ccache, or NULL.
char **command_behind_wrappers(char **argv);
