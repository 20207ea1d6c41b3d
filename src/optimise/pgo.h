// Profile-guided optimisation: the build that writes a profile, and the builds that use it.
#pragma once

#include "optimise/scope.h"

// Whether the recipe has a profile for this code, and the user's flags bring none of their own.
bool pgo_is_wanted(const PlanScope *scope);

// Adds the options that LLVM needs wherever it optimises with the plan's profile.
void pgo_add_llvm_options(const Plan *plan, Strings *options);

// Adds those that GCC needs at a link. They must follow the knobs' flags, which they override.
void pgo_add_gcc_lto_options(const Plan *plan, Strings *options);

// Makes the compile or link produce a program that writes a profile: clang's goes where
// $LLVM_PROFILE_FILE says, and GCC's to `folder`.
void plan_instrument(const Recipe *recipe, const CompilerCommand *call, const char *folder,
                     Plan *plan);
