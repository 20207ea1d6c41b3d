// Adds the presets of the goal and the limits to a space, as the first points of its search. The
// recipes of the most similar past programs come right after the first preset.
#pragma once

#include "tune/space.h"

void presets_add(BuildSpace *build_space);
