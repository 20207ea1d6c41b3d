// The surrogate: what the trials so far say about points that have not been built.
//
// A candidate that changes many knobs gives one figure for them all. Set against the other trials
// that share some of them, that figure is shared out, and the model learns which knobs matter.
#pragma once

#include "ml/gaussian_process.h"
#include "search/history.h"

typedef struct {
    const History *history;
    struct Scale *scales; // for each knob
    GaussianProcess process;
    int *trials; // those that it has learned from
    int settled; // how many were no longer pending then
    double best; // the highest expectation among them
} Surrogate;

void surrogate_init(Surrogate *model, const History *history);
void surrogate_release(Surrogate *model);

// Takes in the trials that have ended since. `noise` is the deviation of one round's log gain.
void surrogate_update(Surrogate *model, double noise);

// Higher is better. The unit is the model's own, about one spread of the trials' gains.
double surrogate_mean(const Surrogate *model, const Point *point);

// The expected improvement on the best trial, in the same unit. It is less near a pending trial.
double surrogate_expected_improvement(const Surrogate *model, const Point *point);
