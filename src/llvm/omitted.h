// Models code that the preprocessor has left out (OMITTED in ir/probes.h) for the points-to
// analysis.
#pragma once

#include "llvm/points_to_graph.h"

// Adds the location of each global whose symbol may stand for this name in the source.
void omitted_find_globals(const PointsToGraph *graph, const char *name, Storage storage,
                          IntSet *locations);

// Applies the effects to the variables at these locations, and adds what may be read and written.
void omitted_apply(PointsToGraph *graph, const IntSet *variables, unsigned effects, IntSet *read,
                   IntSet *written);
