// Changes clang's pass pipeline: edits of single places, a learned order, formulas in place of
// LLVM's heuristics, and skimming. honecc-passes then runs the pipeline in clang's place.
#pragma once

#include "optimise/scope.h"

// Fills `edits` with the scope's decisions on the pipeline.
void pipeline_plan_edits(const PlanScope *scope, Edits *edits);
