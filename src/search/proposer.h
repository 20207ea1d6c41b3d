// A proposer is a source of points to try, and a strategy is a list of proposers. Each proposer is
// a function in proposers/.
#pragma once

#include "search/surrogate.h"
#include "util/random.h"

// What a proposer may consult.
typedef struct {
    const Subject *subject;
    const History *history;
    Surrogate *surrogate; // call surrogate_update before asking it
    double noise;         // the deviation of one round's log gain
    Random *random;
} ProposerContext;

// Returns false if it has nothing to offer now. It may offer a point that has been tried or is
// outside the space, in which case the search asks again.
typedef bool Propose(const ProposerContext *context, Point *point);

enum { MOST_PROPOSERS = 16 };

// A proposer has either a chance or a share. Those with a chance are asked first, in order.
typedef struct {
    Propose *propose;
    double chance;   // of being asked when those before it have offered nothing
    double share;    // its initial weight with the bandit
    bool cost_aware; // it weighs a point's cost itself, so it may offer expensive ones
    const char *name;
} Proposer;

typedef struct {
    const char *name;
    bool presets_first;                 // the subject's presets are tried first
    Proposer proposers[MOST_PROPOSERS]; // ends with an empty one
} Strategy;

bool strategy_has(const Strategy *strategy, Propose *propose);
