// Measures the peak memory of a build's runs, and holds memory decisions to their bound.
//
// A memory decision is one whose knob has KNOB_EFFECT_MEMORY. A build with one may raise no
// workload's peak by more than a tenth, unless the user has given a limit on memory instead.
#pragma once

#include "project/baseline.h"

#define MOST_MEMORY_GROWTH 1.1

bool recipe_has_memory_decision(const Recipe *recipe);
void recipe_remove_memory_decisions(Recipe *recipe);

// Whether a build under this recipe must keep the bound.
bool peak_memory_is_bounded(const Request *request, const Recipe *recipe);

// Returns the peaks of the baseline's first runs, on both sides.
PeakMemory peak_memory_of_baseline(const Baseline *baseline);

// Runs each workload in a worker's view. With `bounded`, a peak near the bound is measured several
// times on both sides, and one above it is a fault of REJECTED_MEMORY. After any other fault the
// peaks of the executable are 0.
bool peak_memory_measure(const Baseline *baseline, int worker, const Executable *executable,
                         bool bounded, PeakMemory *peaks, Fault *fault, Error *error);
