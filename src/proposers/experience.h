// The proposers that learn from past tunings, through the subject's predictor.
#pragma once

#include "experience/predict.h"
#include "search/proposer.h"

// Adds to the incumbent what has gained most on the programs most like this one.
Propose propose_nearest;

// Adds to the incumbent a draw from the Bayesian network.
Propose propose_belief;

// Returns a past tuning's recipe, as far as this space has its decisions.
Point past_tuning_point(const PastTuning *past_tuning, const Space *space);
