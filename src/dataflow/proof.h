// Checks each proposal against the rule of coherence.h, and then removes from the proposal every
// copy that the rule does not need.
#pragma once

#include "dataflow/graph.h"

// Fills in the answers of the graph's probes. A proposal that adds directives is refused as a
// whole. A proposal that only has the program's own items is never refused: at worst the items keep
// their types.
void proof_answer(Graph *graph);
