// Compiles each hot function apart from the rest of its module, so that it can have decisions of
// its own. compile/partition.h carries that out.
#pragma once

#include "compile/plan.h"

// Has a compile find out whether any of its decisions on functions are stale.
void plan_expect(const Recipe *recipe, Plan *plan);
