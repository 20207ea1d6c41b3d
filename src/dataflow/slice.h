// The part of the graph that bears on one object under one proposal.
#pragma once

#include "dataflow/validity.h"

enum { MOST_KEYS = 24 };

// The terms of a section of memory; or, with no size, of a test whose outcome is followed.
typedef struct {
    int address, size;
} Key;

typedef struct {
    int point;
    int key;               // of an item, a test, or an access to just that section; or -1
    bool touches;          // it may concern the object
    uint32_t through;      // the keys of its kernel's items by whose pointer an access goes
    bool through_item;     // there is such an item, of whichever object
    bool of_latest;        // its address is counted from the latest allocation of the object
    bool anticipated;      // an added directive's items are mapped by one of the program's later
    bool meets_references; // and it may run while the program has the object mapped
    IntSet items;          // the points of a directive's items that may concern the object
    uint32_t killed;       // a bit for each key that means something else after this point
    IntSet *next;          // for each successor of the point, the steps that it leads to first
} SliceStep;

typedef struct {
    Loads *loads;
    Graph *graph;
    int object, proposal;
    Key keys[MOST_KEYS];
    int key_count;
    SliceStep *steps;
    int count;
    Index by_point;
    Index translations; // by a label, a predecessor and a key: the key that it was there
    Failure failure;    // on whatever path
} Slice;

void slice_make(Slice *slice, Loads *loads, int object, int proposal);
void slice_release(Slice *slice);

// NULL if the point is not in the slice.
SliceStep *slice_step(const Slice *slice, int point);
// The steps that a successor of a step leads to first.
const IntSet *slice_next(Slice *slice, SliceStep *step, int successor);
// What a key of a label was called at a predecessor, or -1.
int slice_translate(const Slice *slice, int label, int predecessor, int key);
