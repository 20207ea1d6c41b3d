// The flags of a compile that its intermediate code does not carry, and that LTO must be given.
#pragma once

#include "toolchain/command.h"

void flags_list(const CompilerCommand *call, Strings *flags);

// Objects can share one run of LTO only if their flags have the same key.
Hash flags_key(const Strings *flags);

// Of those that add instructions to the processor's, which are no part of the key.
Hash flags_instructions(const Strings *flags);

// Adds those that LTO is to get and that `merged` lacks; those of the key only `with_key`.
void flags_merge(const Strings *flags, bool with_key, Strings *merged);

// The first that lld's own code generator would not get, or NULL.
const char *flags_lost_in_lld(const Strings *flags);
