// Turns a recipe into the plan of one compile or link, for the launcher and the tuner alike.
#pragma once

#include "compile/plan.h"

// `name` is the source's name in the recipe.
void plan_compile(const Recipe *recipe, const char *name, const CompilerCommand *call, Plan *plan);

// Plans a link that takes objects which were made under the recipe. With `lto_inputs`, some of them
// may hold intermediate code.
void plan_link(const Recipe *recipe, const RecipeFile *link, const CompilerCommand *call,
               bool lto_inputs, Plan *plan);
