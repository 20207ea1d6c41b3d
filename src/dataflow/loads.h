// Replaces each load in a term by what was stored, as LLVM's MemorySSA and GVN do together.
//
// Where different stores may reach a load, it becomes a phi of the label where their paths join.
// So two loads of one address with no store between them are the same term.
#pragma once

#include "dataflow/graph.h"

typedef struct {
    Graph *graph;
    struct MemoryCell *cells;
    int cell_count;
    Index cells_by_key, versions, resolved;
    int *links; // scratch, one for each point
    int depth;  // of the recursion
} Loads;

void loads_init(Loads *loads, Graph *graph);
void loads_release(Loads *loads);

// Returns the term with its loads replaced. The next two do so for the terms of a point.
int loads_resolve(Loads *loads, int term);
int loads_address(Loads *loads, int point);
int loads_size(Loads *loads, int point);
// Returns a phi's value when its label is entered from this point, or 0 if that is not known.
int loads_incoming(Loads *loads, int phi, int predecessor);

// Returns the object that surely holds a point's address, or -1.
int loads_object(Loads *loads, int point);
// Whether a point may concern the object.
bool loads_may_touch(Loads *loads, int point, int object);
