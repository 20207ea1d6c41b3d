// Attributes the result of a race to the changes in the subject's parts.
//
// Where a subject can say what each of its parts costs, one race scores a change in every part at
// once. Most such candidates lose, but the changes that saved something are then tried together.
#pragma once

#include "search/history.h"

// Returns the number of parts in which two trials differ, or 0 if they also differ in anything
// else.
int attribution_changed(const Subject *subject, const History *history, const int trials[2]);

// Records side B's savings from a race against its opponent. `noise` is the deviation of one
// round's log gain.
void attribution_credit(const Subject *subject, History *history, const int trials[2],
                        const Comparison *comparison, double noise);
