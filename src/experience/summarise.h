// Boils a search down to a past tuning's winners and effects.
#pragma once

#include "experience/record.h"
#include "search/history.h"

// `confirmed` is the point of the recipe; with NULL, nothing has won.
void summarise_history(const Subject *subject, const History *history, const Point *confirmed,
                       PastTuning *past_tuning);
