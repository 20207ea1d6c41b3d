// Builds the whole-program graph of dataflow/graph.h by inlining the frames of the points-to
// analysis.
#pragma once

#include "dataflow/graph.h"
#include "llvm/points_to.h"

// The graph points into `pointers`, which must outlive it.
void supergraph_build(PointsTo *pointers, Graph *graph);
