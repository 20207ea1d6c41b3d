// Decides call by call what to inline, for size.
//
// There are far too many calls to try one in each build. But a change shows in the sizes of just a
// few functions, so one build tries as many as touch none in common, and each is judged by its own.
#pragma once

#include "project/builder.h"

// Gives `marks` the decisions that save bytes under `lto=whole`, as far as they are found within so
// many rounds and by `deadline`, a time of clock_now(). A `tuning` that is resumed with the same
// budget gets the same as before.
bool inline_search_run(Builder *builder, Hash tuning, int rounds, double deadline, Recipe *marks,
                       Error *error);
