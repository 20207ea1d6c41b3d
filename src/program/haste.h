// What `bare` and `cold` stand for: decisions on each file in which the workloads spend little
// time.
#pragma once

#include "program/heat.h"
#include "recipe/recipe.h"

// `knob` is one of the two.
bool haste_is_possible(const Heat *heat, Family family, const char *knob);

// Adds those decisions. A file's own stay as they are.
void haste_spell_out(const Heat *heat, Recipe *recipe);
