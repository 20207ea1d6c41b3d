// Cuts clang's pipeline so that each function can have passes of its own (llvm/pass_filter.h).
//
// LLVM's C API cannot choose passes by function while the inliner is at work. So the inliner keeps
// only a light clean-up, and the passes that it would have run follow it.
#pragma once

#include "compile/pipeline.h"

// Starts the step of honecc-passes that chooses passes for each function.
#define SKIM_STEP "--skim="

// Adds the steps for all that follows the profile.
void pass_filter_add_all(const Pass *pipeline, Strings *steps);
