// Functions that the workload never ran.
#pragma once

#include "llvm/module.h"

// Takes away what a profile has just said of them, so that they are optimised as without one.
void unexecuted_forget_profile(Module *module);
