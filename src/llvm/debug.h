// Debug information in a piece (split.h), so that a debugger sees there what it saw before.
//
// It looks a static variable up in the compile unit where it has stopped, and takes one that is
// described there without an address for one that has been optimised away.
#pragma once

#include "llvm/internal.h"

// Keeps the static variables of the function's source in the piece, used or not, for their
// addresses.
void debug_keep_variables(const Module *piece, LLVMValueRef function);

// Takes out the variables that the piece does not have, and the types of all other sources.
void debug_trim(const Module *piece, LLVMValueRef function);
