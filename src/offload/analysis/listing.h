// Parses the listing of effects that honecc-passes prints (ir/effects.h).
#pragma once

#include "offload/analysis/effects.h"

// Adds the frames and objects, and marks the directives that are reached. Overwrites the line
// breaks of `listing`.
void listing_read(ProgramEffects *program, char *listing);
