// Whether a list item is valid memory at a directive that a patch adds. The program's own
// directives are taken to be, but only where they run: a loop may run no trip, and a length then be
// -1.
#pragma once

#include "dataflow/loads.h"

// What a path that never maps the items gives as the reason.
typedef struct {
    Refusal refusal;
    int point;
} Failure;

// A test that has surely been made, and how it came out.
typedef struct {
    int condition;
    bool holds;
} BranchFact;

enum { MOST_FACTS = 12 };

typedef struct {
    BranchFact items[MOST_FACTS];
    int count;
} BranchFacts;

// The tests on the only way to a point, from the nearest back.
BranchFacts validity_facts(Loads *loads, int point);

// Whether an item is all of a variable or of an allocation, or a constant part of one. Without
// facts, an allocation that has failed counts too.
bool validity_is_allocated(Loads *loads, int item, const BranchFacts *facts);

// Whether on each path from the items' directive one of the program's own maps them all, as they
// are. Excepted are paths on which the program crashes, or exits over a result of an earlier
// kernel.
Failure validity_anticipate(Loads *loads, const IntSet *items, const BranchFacts *facts);
