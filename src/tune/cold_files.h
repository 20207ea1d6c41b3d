// Expands the knobs `cold` and `bare` (optimise/cold_files.c) into decisions on each file in which
// the workloads spend little time.
#pragma once

#include "analysis/hot_files.h"
#include "recipe/recipe.h"

// Adds those decisions. A file's own stay as they are.
void cold_files_expand(const HotFiles *hot_files, Recipe *recipe);
