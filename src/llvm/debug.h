// Fixes the debug information of a partition (split.h), so that a debugger sees what it would see
// without the split.
//
// A debugger looks a static variable up in the compile unit where it has stopped. If the variable
// is described there without an address, the debugger reports it as optimised out.
#pragma once

#include "llvm/internal.h"

// Keeps the static variables of the function's source in the partition, used or not, so that they
// have addresses.
void debug_keep_variables(const Module *partition, LLVMValueRef function);

// Removes the variables that the partition does not have, and the types of all other sources.
void debug_trim(const Module *partition, LLVMValueRef function);

// Describes a function that only jumps to `target`, and returns the location for its instructions;
// NULL if `target` has no debug information. A debugger steps over a function that has no lines.
LLVMMetadataRef debug_describe_thunk(const Module *partition, LLVMValueRef thunk,
                                     LLVMValueRef target);
