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

// Changes a few promising and little-tried knobs of the incumbent.
Propose propose_neighbour;

// Changes many knobs of the incumbent that hardly interact.
Propose propose_sweep;

// Adds to the incumbent a change that won its race while the incumbent was being replaced.
Propose propose_merge;

// Adds to the incumbent the changes of several near misses, since small gains may add up.
Propose propose_blend;

// Ranks hundreds of points near the best ones by expected improvement for each second of cost.
Propose propose_surrogate;

// Adds to the incumbent what the surrogate expects to help, and removes what it expects to hurt.
Propose propose_harvest;

// Makes a change in each part of the best point whose parts are built separately: either new
// changes to be scored, or all that have scored well.
Propose propose_parts;

// Adds to the incumbent the first of the subject's suggested pass orders that has not been tried.
Propose propose_advice;

// Adds to the incumbent a formula that is bred from those tried so far.
Propose propose_formula;

// Ignores all measurements. This is the control for the other proposers.
Propose propose_random;

enum { MOST_PROPOSERS = 16 };

// A proposer has either a chance or a share. Those with a chance are asked first, in order.
typedef struct {
    Propose *propose;
    double chance;   // of being asked when those before it have offered nothing
    double share;    // its initial weight with the bandit
    bool cost_aware; // it weighs a point's cost itself, so it may offer expensive ones
    const char *name;
} Proposer;

#define PROPOSER(word) .propose = propose_##word, .name = #word

typedef struct {
    const char *name;
    bool stock_first;                   // the subject's presets are tried first
    Proposer proposers[MOST_PROPOSERS]; // ends with an empty one
} Strategy;

bool strategy_has(const Strategy *strategy, Propose *propose);
