// A proposer is a source of points to try; a strategy is a list of them.
#pragma once

#include "base/random.h"
#include "search/history.h"

// False if it has nothing to offer now. It may offer a point that has been tried: the loop asks
// again.
typedef bool Propose(const History *history, Random *random, Point *point);

// The leader, with a few promising and little-tried knobs changed.
Propose propose_neighbour;

// The leader, with what won a race while the lead was changing hands.
Propose propose_merge;

// The leader, with the changes of several near misses: gains too small to show alone may add up.
Propose propose_blend;

// Anything, whatever has been measured: the control for all other proposers.
Propose propose_random;

typedef struct {
    Propose *propose;
    double chance; // of being asked, when those before it have offered nothing
} Proposer;

typedef struct {
    const char *name;
    bool stock_first;
    Proposer proposers[8]; // ends with an empty one
} Strategy;
