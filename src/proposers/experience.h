// The proposers that learn from past tunings, through the subject's predictor.
#pragma once

#include "experience/predict.h"
#include "search/space.h"

// Returns a past tuning's recipe, as far as this space has its decisions.
Point past_tuning_point(const PastTuning *past_tuning, const Space *space);
