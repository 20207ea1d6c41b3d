// Decides call by call what to inline, for size.
//
// There are far too many calls to try one in each build. But a change shows in the sizes of just a
// few functions, so one build tries as many as touch none in common, and each is judged by its own.
#pragma once

#include "project/builder.h"

// Adds to `marks` the decisions that save bytes under `lto=whole`. The search ends after `rounds`,
// or when the phase's time is up. A `tuning` that is resumed with the same budget gets the same
// decisions as before.
bool inline_search_run(Builder *builder, Hash tuning, int rounds, Recipe *marks, Error *error);
