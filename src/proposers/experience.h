// The proposers that go by earlier tunings: those of the subject's `recall`.
#pragma once

#include "experience/predict.h"
#include "search/proposer.h"

// The incumbent, with what has gained most on the programs most like this one.
Propose propose_nearest;
// The incumbent, with a draw from the Bayesian network.
Propose propose_belief;

// A past tuning's recipe, as far as this space has its decisions.
Point past_tuning_point(const PastTuning *past_tuning, const Space *space);
