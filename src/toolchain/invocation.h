// The command line of a compiler, as a build has given it.
#pragma once

#include "toolchain/command.h"

// False if its response files cannot be read (see response_expand); `call` is then {0}.
bool invocation_read(char *const *argv, CompilerCommand *call);

// Clang can record its command line in the object, with the path of the output. This has it record
// the user's own, whatever command makes the object. It runs the driver, if the call asks for that.
void invocation_pin_record(char *const *argv, CompilerCommand *call);
