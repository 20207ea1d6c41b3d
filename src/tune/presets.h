// What an expert would try for the goal and the limits, as the first points of a search.
// The recipes of the most similar earlier programs come right after the first.
#pragma once

#include "tune/space.h"

void presets_add(BuildSpace *build_space);
