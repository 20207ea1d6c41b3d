// Turns experience into decisions for a build of which nothing is run.
#pragma once

#include "project/builder.h"

enum { MOST_SWITCHES = 14 };

// Adds knobs and values by turns, the likeliest first. For size they are up to MOST_SWITCHES to try
// on each file; for the other goals they are to be taken, for the whole build.
bool suggest_knobs(Builder *builder, Strings *pairs, Error *error);
