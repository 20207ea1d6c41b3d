// A proposer is a source of points to try; a strategy is a list of them.
#pragma once

#include "search/surrogate.h"
#include "util/random.h"

// What a proposer may consult.
typedef struct {
    const Subject *subject;
    const History *history;
    Surrogate *model; // to be updated before it is asked
    double noise;     // the deviation of one round's log gain
    Random *random;
} ProposerContext;

// False if it has nothing to offer now. It may offer a point that has been tried, or is outside the
// space: the loop asks again.
typedef bool Propose(const ProposerContext *proposer_context, Point *point);

// The incumbent, with a few promising and little-tried knobs changed.
Propose propose_neighbour;

// The incumbent, with many knobs changed that hardly bear on each other.
Propose propose_sweep;

// The incumbent, with what won a race while the lead was changing hands.
Propose propose_merge;

// The incumbent, with the changes of several near misses: gains too small to show alone may add up.
Propose propose_blend;

// Of hundreds of points near the best ones, that of which the model hopes most for its price.
Propose propose_surrogate;

// The incumbent, with all that the model credits and without all that it blames.
Propose propose_harvest;

// The best point whose parts are apart, with a change in each part: new ones to be scored, or all
// that have scored well.
Propose propose_parts;

// The incumbent, with the first of the subject's tips that has not been tried.
Propose propose_advice;

// The incumbent, with a formula that is bred from those tried so far.
Propose propose_formula;
// Anything, whatever has been measured: the control for all other proposers.
Propose propose_random;

enum { MOST_PROPOSERS = 12 };

typedef struct {
    Propose *propose;
    double chance;   // of being asked, when those before it have offered nothing
    double share;    // or else: of the budget, until the bandit has learned better
    bool cost_aware; // it weighs what a point promises against its price
    const char *name;
} Proposer;

#define PROPOSER(word) propose_##word, .name = #word

typedef struct {
    const char *name;
    bool stock_first;
    Proposer proposers[MOST_PROPOSERS]; // ends with an empty one
} Strategy;

bool strategy_has(const Strategy *strategy, Propose *propose);
