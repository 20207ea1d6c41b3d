// Takes away some of what a profile has put into a module.
//
// A function has a count of its calls, and its branches have weights. From the counts, LLVM judges
// what is hot or cold in the whole program. The weights only compare the ways of one branch.
#pragma once

#include "llvm/module.h"

// Removes the counts of the functions that never ran, so that they are optimised as if there were
// no profile.
void profile_data_drop_unexecuted(Module *module);

void profile_data_drop_counts(Module *module);

// Removes the weights too.
void profile_data_drop_all(Module *module);
