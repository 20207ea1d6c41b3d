// What `bare` and `cold` stand for: decisions on each file in which the workloads spend little
// time.
#pragma once

#include "analysis/hot_files.h"
#include "recipe/recipe.h"

// `knob` is one of the two.
bool cold_files_are_possible(const HotFiles *hot_files, CompilerKind compiler_kind,
                             const char *knob);

// Adds those decisions. A file's own stay as they are.
void cold_files_expand(const HotFiles *hot_files, Recipe *recipe);
