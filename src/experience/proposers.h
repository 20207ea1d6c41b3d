// The proposers that go by earlier tunings: those of the subject's `recall`.
#pragma once

#include "experience/recall.h"
#include "search/proposer.h"

// The leader, with what has gained most on the programs most like this one.
Propose propose_nearest;
// The leader, with a draw from the Bayesian network.
Propose propose_belief;

// A precedent's recipe, as far as this space has its decisions.
Point precedent_point(const Precedent *precedent, const Space *space);
