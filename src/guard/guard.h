// Runs one simple call (see call_split) under its plan, so that the program stays the same one. The
// launcher and the tuner both build through here, so what was measured is what ships.
//
// The user's own compile comes first. It gives the diagnostics and the dependency file, and is what
// the tuned object is held to. Under LTO it is the object, with the intermediate code as a trailer.
// A link goes as link/link.h says.
#pragma once

#include "compile/apply.h"

// The guards add to the plan, and take from it. `result` says what they kept from which file.
bool guard_apply(const CompilerCommand *call, Plan *plan, const CompileContext *context,
                 CompileResult *result, Error *error);

// Adds what a quick plan needs if it goes straight to apply_plan, because the guards have seen its
// source before.
void guard_skip(Plan *plan);
