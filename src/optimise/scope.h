// Looks up a recipe's decisions for the code that is being planned.
//
// A function's own decision overrides its file's, which overrides the whole build's.
#pragma once

#include "compile/plan.h"

typedef struct {
    const Recipe *recipe;
    const CompilerCommand *call;
    const char *file;         // NULL for a link
    const Function *function; // NULL except for a function that is compiled apart
    bool lto_inputs;          // some inputs of the link hold intermediate code
    Plan *plan;
} PlanScope;

// Returns the knob's value, or NULL if the recipe does not decide on it.
const char *scope_value(const PlanScope *scope, const char *knob);

// Whether the knob has a value other than "off".
bool scope_is_on(const PlanScope *scope, const char *knob);

// As scope_value, but a decision with an effect that is unsafe here gives NULL, and is added to the
// plan's `withheld`.
const char *scope_safe_value(const PlanScope *scope, const char *knob);
