// Steps from one point to a near one, for the proposers.
//
// Most knobs do nothing for a given program, and a build is dear. So a step changes several knobs
// at once, and prefers those that are promising and have not had their turn.
#pragma once

#include "search/proposer.h"

typedef struct {
    const ProposerContext *proposer_context;
    const Point *from;
    double *weights; // for each knob; 0 where it has no effect at this point
} Mutator;

void mutator_init(Mutator *moves, const ProposerContext *proposer_context, const Point *from);
void mutator_release(Mutator *moves);

// Changes up to three knobs, which are likely to bear on each other.
Point mutator_near(const Mutator *moves);

// The same, among the knobs of one part.
Point mutator_within(const Mutator *moves, int part);

// Changes up to eight minor knobs, no two of the same group in the same scope.
Point mutator_wide(const Mutator *moves);
