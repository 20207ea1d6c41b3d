// Reduces the graph to the points that matter to one object under one proposal, its steps.
#pragma once

#include "dataflow/validity.h"

enum { MOST_KEYS = 24 };

// The terms of a section of memory. With no size, `address` is the condition of a test whose
// outcome is followed. A key is known by its index in the slice.
typedef struct {
    int address, size;
} SliceKey;

typedef struct {
    int point;
    int key;      // of an item, a test, or an access to just that section; or -1
    bool touches; // the point may access the object
    // For an access in a kernel: a bit for the key of each item whose pointer the access goes
    // through.
    uint32_t through;
    bool through_item;     // there is such an item, of whichever object
    bool of_latest;        // the address is based on the latest allocation of the object
    bool anticipated;      // the program itself maps an added directive's items later
    bool meets_references; // the directive may run while the program has the object mapped
    IntSet items;          // the points of a directive's items that may concern the object
    uint32_t killed;       // a bit for each key that has an unknown which this point defines
    IntSet *next;          // for each successor of the point, the steps that it leads to first
} SliceStep;

typedef struct {
    Loads *loads;
    Graph *graph;
    int object, proposal;
    SliceKey keys[MOST_KEYS];
    int key_count;
    SliceStep *steps;
    int count;
    Index by_point;
    Index translations; // for slice_translate
    Failure failure;    // a refusal that does not depend on the path
} Slice;

void slice_make(Slice *slice, Loads *loads, int object, int proposal);
void slice_release(Slice *slice);

// Returns NULL if the point is not in the slice.
SliceStep *slice_step(const Slice *slice, int point);
// Returns the steps that a successor of a step leads to first.
const IntSet *slice_next(Slice *slice, SliceStep *step, int successor);
// Translates a key back through a label's phis. Returns the key of the same section at the
// predecessor, or -1.
int slice_translate(const Slice *slice, int label, int predecessor, int key);
