// Attributes the result of a race to the changes in the subject's parts.
//
// Where a subject can say what each of its parts costs, one race scores a change in every part at
// once. Most such candidates lose, but the changes that saved something are then tried together.
#pragma once

#include "search/history.h"

// Returns the number of parts in which two trials differ, or 0 if they also differ in anything
// else.
int attribution_changed(const Subject *subject, const History *history, const int trials[2]);

// Returns the variance of one round's saving in a part with this share of the cost. Here and below,
// `noise` is the deviation of one round's log gain.
double attribution_variance(double share, double noise);

// Sets the saving of each part that the change touches, from the samples of a comparison.
void attribution_divide(const Subject *subject, const Point *change, const Comparison *comparison,
                        double noise, double *savings);

// Whether a trial is known to have the same code in this part as its opponent.
bool attribution_is_inert(const History *history, const Trial *trial, int part);

// Records side B's savings from a race against its opponent.
void attribution_credit(const Subject *subject, History *history, const int trials[2],
                        const Comparison *comparison, double noise);
