// Runs one simple call (see call_split) under its plan, with guards that keep the program's
// behaviour. The launcher and the tuner both build through here, so what was measured is what
// ships.
//
// The user's own compile runs first. It provides the diagnostics and the dependency file, and the
// tuned object is compared with its object. Under LTO the user's object is the output, with the
// intermediate code as a trailer. For a link, see link/link.h.
#pragma once

#include "compile/apply.h"

// The guards may add to the plan and remove from it. `result` lists the decisions that they
// excluded, and from which file.
bool guard_apply(const CompilerCommand *call, Plan *plan, const CompileContext *context,
                 CompileResult *result, Error *error);

// Prepares a quick plan to go straight to apply_plan(), which is safe if the guards have checked
// its source before.
void guard_skip(Plan *plan);
