// Functions that the workload never ran.
#pragma once

#include "ir/module.h"

// Takes away what a profile has just said of them, so that they are optimised as without one.
void unrun_forget_profile(Module *module);
