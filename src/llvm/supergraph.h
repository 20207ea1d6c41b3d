// Makes the graph of dataflow/graph.h from a program's frames.
#pragma once

#include "dataflow/graph.h"
#include "llvm/points_to.h"

// The graph points into `pointers`, which must outlive it.
void supergraph_build(PointsTo *pointers, Graph *graph);
