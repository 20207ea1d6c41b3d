// Decides whether a list item is valid memory at a directive that a patch adds. The items of the
// program's own directives are taken to be valid, but only where those directives run: a loop may
// run zero times, and a length inside it may then be -1.
#pragma once

#include "dataflow/loads.h"

// Why a proposal is refused, and where. {0} is success.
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

// Returns the tests between a point and the last join before it, the nearest first.
BranchFacts validity_facts(Loads *loads, int point);

// Whether an item is all of a variable or of an allocation, or a constant part of one. The facts
// must show that the allocation succeeded; if `facts` is NULL, a failed allocation counts too.
bool validity_is_allocated(Loads *loads, int item, const BranchFacts *facts);

// Succeeds if, on each path from the items' directive, one of the program's own directives maps all
// the items with the same terms. Paths on which the program crashes, or exits because of the result
// of an earlier kernel, are exempt.
Failure validity_anticipate(Loads *loads, const IntSet *items, const BranchFacts *facts);
