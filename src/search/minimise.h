// Takes the decisions that buy nothing out of a trial, so that a recipe is short.
//
// Each decision is first left out alone, which also tells what it buys. Those that seem to buy
// nothing are then left out together, and stay out only if that costs nothing either: two
// decisions may each cover for the other. If it does, they go one by one.
#pragma once

#include "search/search.h"

typedef struct {
    int trial;                 // the stripped one, built
    double buys[MOST_CHOICES]; // for each of its choices, gain with over without; 0 if unmeasured
} Minimised;

// Stops in time for the subject's closing; decisions that it has not reached by then stay.
bool minimise_trial(Search *search, int trial, Minimised *stripped, Error *error);
