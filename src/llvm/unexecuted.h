// Keeps the optimiser from treating as cold the functions that the workload never ran.
#pragma once

#include "llvm/module.h"

// Removes the profile data of those functions, so that they are optimised as if there were no
// profile.
void unexecuted_forget_profile(Module *module);
