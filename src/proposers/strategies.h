// All proposers, and the strategies that --strategy names. To add a proposer, write its function in
// a new file of this folder, declare it here, and give it a row in a strategy in strategies.c.
#pragma once

#include "search/proposer.h"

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

// Makes a change in each part of the best point whose parts are built separately: either new
// changes to be scored, or all that have scored well.
Propose propose_parts;

// Adds to the incumbent the first of the subject's suggested pass orders that has not been tried.
Propose propose_advice;

// Adds to the incumbent a formula that is bred from those tried so far.
Propose propose_formula;

// Adds to the incumbent what has gained most on the programs most like this one.
Propose propose_nearest;

// Adds to the incumbent a draw from the Bayesian network.
Propose propose_belief;

// Ignores all measurements. This is the control for the other proposers.
Propose propose_random;

#define PROPOSER(word) .propose = propose_##word, .name = #word

enum { MOST_STRATEGIES = 16 };

// The first strategy is the default. Those after the first GENERAL_STRATEGIES work only on builds.
enum { GENERAL_STRATEGIES = 3 };
extern const Strategy strategies[];
extern const int strategy_count;
