// The measurement behind a reported gain: the user's build with a recipe against the one without,
// on fresh runs that played no part in any choice.
#pragma once

#include "project/costs.h"
#include "search/confirm.h"

// These return the seconds that the measurement takes at the least, and the seconds that it should
// get out of `budget`.
double final_measure_least_seconds(const Baseline *baseline);
double final_measure_seconds(const Baseline *baseline, double budget);

// Measures the goal and the limits, and fills in the verdict and the figures of `result`. A gain
// from paired runs stands only if running each side alone does not contradict it.
bool final_measure_run(const Baseline *baseline, const FinalBuild *build, double seconds,
                       Result *result, FinalistOutcome *outcome, Error *error);

// Measures only the limits, as briefly as it can.
bool final_measure_limits(const Baseline *baseline, const FinalBuild *build, bool *kept,
                          Error *error);
