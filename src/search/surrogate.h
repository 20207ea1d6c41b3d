// The surrogate is a Gaussian process that predicts the gain of points that have not been built.
//
// A candidate that changes many knobs gives one figure for them all. Set against the other trials
// that share some of them, that figure is shared out, and the surrogate learns which knobs matter.
#pragma once

#include "ml/gaussian_process.h"
#include "search/history.h"

typedef struct {
    const History *history;
    struct KnobEncoding *encodings; // for each knob
    GaussianProcess process;
    int *trials;  // the trials that it was fitted to
    int finished; // the number of finished trials at that time
    double best;  // the highest predicted mean among `trials`
} Surrogate;

void surrogate_init(Surrogate *surrogate, const History *history);
void surrogate_release(Surrogate *surrogate);

// Fits the process again if more trials have finished. `noise` is the deviation of one round's log
// gain.
void surrogate_update(Surrogate *surrogate, double noise);

// Higher is better. The unit is the surrogate's own, about one spread of the trials' gains.
double surrogate_mean(const Surrogate *surrogate, const Point *point);

// The expected improvement on the best trial, in the same unit. It is less near a pending trial.
// The deviation of the prediction is first multiplied by `exploration`.
double surrogate_expected_improvement(const Surrogate *surrogate, const Point *point,
                                      double exploration);
