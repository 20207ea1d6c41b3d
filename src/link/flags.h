// Finds the flags of a compile that its intermediate code does not carry, and that LTO must
// therefore be given.
#pragma once

#include "toolchain/command.h"

void flags_list(const CompilerCommand *call, Strings *flags);

// Hashes the flags that must agree: objects can share one run of LTO only if their keys are equal.
Hash flags_key(const Strings *flags);

// Hashes the flags that enable instruction sets, such as -mavx2. The key leaves them out.
Hash flags_instructions(const Strings *flags);

// Adds the harmless flags that `merged` lacks and, if `with_key`, the flags that make up the key.
void flags_merge(const Strings *flags, bool with_key, Strings *merged);

// Returns the first flag that lld's own code generator would not get, or NULL.
const char *flags_lost_in_lld(const Strings *flags);
