// How each quantity is measured, for a build against the baseline.
#pragma once

#include "program/baseline.h"

// For a claim on the worst case. The worst of nine runs lies at the 90th percentile, on average.
enum { WORST_OF = 9 };

// The user's own build under a recipe.
typedef struct {
    const Contender *contender;
    Hash content;
    const char *recipe; // its folder
    Hash tuning;        // under which the store keeps its runs
    bool finalist;      // another may be tried in its place
} Shipped;

// Of the artifacts whose size counts.
Footprint costs_footprint(const Baseline *baseline, const Contender *contender);
double costs_bytes(Footprint footprint, Quantity quantity);

// For a quantity that needs runs. In a search, the worst case is that of one run of each workload.
Way costs_way(const Baseline *baseline, Quantity quantity, bool for_claim);

// The seconds that so many rounds of a claim take.
double costs_seconds(const Baseline *baseline, Quantity quantity, int rounds);

// Measures for a claim; `alone`, without pairing. Afterwards the tree holds the shipped build. It
// misbehaving is a verdict, and the baseline doing so an error.
bool costs_measure(const Baseline *baseline, const Shipped *shipped, Quantity quantity, bool alone,
                   Enough enough, Verdict *verdict, Error *error);

// Finds the baseline's `usual` costs.
bool costs_study(Baseline *baseline, Error *error);
bool costs_baseline_fits(const Baseline *baseline);
