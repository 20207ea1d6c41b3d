// Compiles with GCC in place of the user's clang, or with clang in place of their GCC.
#pragma once

#include "compile/plan.h"

// Has the plan run the compiler that the recipe decides on.
void plan_choose_compiler(const Recipe *recipe, const CompilerCommand *call, Plan *plan);
