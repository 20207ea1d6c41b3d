// Preserves in a module the linkage semantics that the user's own compile and link gave it.
//
// Each list of names comes from the machine code of that build.
#pragma once

#include "llvm/module.h"

// Keeps these constructors from being run at compile time. Under LTO that would put one before
// those of earlier files. `names` are patterns, as for text_among.
void linkage_pin_constructors(Module *module, const Strings *names);

// Marks the calls of exported functions that are not `interposable`: the user's compile has inlined
// every one of them.
void linkage_mark_inlined(Module *module, const Strings *interposable);

// Inlines the marked calls, and then makes the `interposable` definitions weak, so that no pass
// looks into them. The caller restores the binding of the object's symbols.
bool linkage_bind(Module *module, const Strings *interposable, Error *error);

// Has the loader bind the memory and string functions, which every C library has, so that their
// calls need no PLT.
void linkage_bind_libc_early(Module *module);

bool linkage_has_assembly(const Module *module);
