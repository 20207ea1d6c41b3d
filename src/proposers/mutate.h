// Mutates a point into a nearby one, for the proposers.
//
// Most knobs do nothing for a given program, and a build is expensive. So a mutation changes
// several knobs at once, and prefers those that are promising and have seldom been tried.
#pragma once

#include "search/proposer.h"

typedef struct {
    const ProposerContext *context;
    const Point *from;
    double *weights; // for each knob; 0 where it has no effect at this point
} Mutator;

void mutator_init(Mutator *mutator, const ProposerContext *context, const Point *from);
void mutator_release(Mutator *mutator);

// Changes up to three knobs, which are likely to interact.
Point mutator_near(const Mutator *mutator);

// Like mutator_near, but among the knobs of one part.
Point mutator_within(const Mutator *mutator, int part);

// Changes up to eight minor knobs, no two of the same group in the same scope.
Point mutator_wide(const Mutator *mutator);
