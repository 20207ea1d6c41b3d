// Keeps code that selects by masks free of branches.
//
// LLVM sees through `(a & mask) | (b & ~mask)`, makes a select of it, and may then make a branch of
// that: by a profile, by unswitching a loop, or by an option. Constant-time code must not branch on
// its secret, so each mask is combined with a zero that the optimiser cannot see.
#pragma once

#include "llvm/module.h"

// Hides the masks of a module on which no pass has run. Returns whether there were any.
bool masks_hide(Module *module);
