// Reads a compiler's command line as a build has given it, with its response files.
#pragma once

#include "toolchain/command.h"

// Returns false if the response files cannot be read (see response_expand); `call` is then {0}.
bool invocation_read(char *const *argv, CompilerCommand *call);

// Clang can record its command line in the object, with the path of the output. If the call asks
// for that, this rewrites it to record the user's own command line, whatever command makes the
// object. It runs the driver to find out the text.
void invocation_pin_record(char *const *argv, CompilerCommand *call);
