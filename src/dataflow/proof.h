// Holds each proposal to the rule (coherence.h), and then takes every copy out of it that the rule
// does not need.
#pragma once

#include "dataflow/graph.h"

// Fills in the answers of the graph's probes. A proposal that adds directives is refused as a
// whole. One that only has the program's own items is never refused: at worst they keep their
// types.
void proof_answer(Graph *graph);
