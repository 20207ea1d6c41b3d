// Spells the rows of the compilers' knob tables as options, and gives each to the compile or the
// link in which its stage runs.
#pragma once

#include "optimise/scope.h"

// Bits, one for each Stage.
enum {
    STAGES_EARLY = 1 << STAGE_EARLY,
    STAGES_IR = 1 << STAGE_IR,
    STAGES_MACHINE = 1 << STAGE_MACHINE
};

// Adds the options of the plan's compiler that act in these stages.
void flags_add_options(const PlanScope *scope, unsigned stages, Strings *options);

// `merge-functions` is never applied. This lists it as withheld if the recipe decides on it.
void flags_withhold_merging(const PlanScope *scope);
