// Makes the graph of dataflow/graph.h from a program's frames.
#pragma once

#include "dataflow/graph.h"
#include "ir/pointers.h"

// The graph points into `pointers`, which must outlive it.
void supergraph_build(Pointers *pointers, Graph *graph);
