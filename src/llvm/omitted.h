// What a call of OMITTED (ir/probes.h) does to the pointers, for points_to.c.
#pragma once

#include "llvm/points_to_graph.h"

// Adds the location of each global whose symbol may stand for this name in the source.
void omitted_find_globals(const PointsToGraph *heap, const char *name, Storage storage,
                          IntSet *locations);

// Applies the effects to the variables at these locations, and adds what may be read and written.
void omitted_apply(PointsToGraph *heap, const IntSet *variables, unsigned effects, IntSet *read,
                   IntSet *written);
