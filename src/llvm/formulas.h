// Has a formula decide on each call, inner loop or branch of a module (ir/heuristic.h).
#pragma once

#include "llvm/module.h"

// `decision` is KNOB=FORMULA. It is given once before the optimiser, and once `after` it.
bool formulas_apply(Module *module, const char *decision, bool after, Error *error);
