// Steps from one point to a near one, for the proposers.
//
// Most knobs do nothing for a given program, and a build is dear. So a step changes several knobs
// at once, and prefers those that are promising and have not had their turn.
#pragma once

#include "search/proposer.h"

typedef struct {
    const Outlook *outlook;
    const Point *from;
    double *weights; // for each knob; 0 where it has no effect at this point
} Moves;

void moves_init(Moves *moves, const Outlook *outlook, const Point *from);
void moves_release(Moves *moves);

// Changes up to three knobs, which are likely to bear on each other.
Point moves_near(const Moves *moves);

// The same, among the knobs of one part.
Point moves_within(const Moves *moves, int part);

// Changes up to eight minor knobs, no two of the same group in the same scope.
Point moves_wide(const Moves *moves);
