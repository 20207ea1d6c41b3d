// Removes the decisions that contribute nothing from a trial, so that a recipe is short.
//
// Each decision is first left out alone, which also measures its contribution. Those that seem to
// contribute nothing are then left out together, and stay out only if that costs nothing either:
// two decisions may each make up for the other. If it does cost something, they go one by one.
#pragma once

#include "search/state.h"

typedef struct {
    int trial; // the minimised trial
    // For each of its choices, the gain with it over the gain without; 0 if it was not measured.
    double contributions[MOST_CHOICES];
} Minimised;

// Stops in time for confirmation. Decisions that it has not reached by then stay.
bool minimise_trial(Search *search, int trial, Minimised *minimised, Error *error);
