// Applies a heuristic's formula to each call, inner loop or branch of a module (ir/heuristic.h).
#pragma once

#include "llvm/module.h"

// `decision` is KNOB=FORMULA. Call this once before the optimiser, and once `after` it.
bool formulas_apply(Module *module, const char *decision, bool after, Error *error);
