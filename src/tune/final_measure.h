// The measurement behind a claim: the user's build with a recipe against the one without, on fresh
// runs that played no part in any choice.
#pragma once

#include "project/costs.h"

// The seconds that a claim takes at the least, and that it should be given out of `budget`.
double final_measure_least_seconds(const Baseline *baseline);
double final_measure_seconds(const Baseline *baseline, double budget);

// Fills the finding and the figures of `result`, by the goal and then by the limits. A paired gain
// stands only if running each side alone does not contradict it.
bool final_measure_run(const Baseline *baseline, const FinalBuild *shipped, double seconds,
                       Result *result, Error *error);
