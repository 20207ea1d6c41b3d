// Summarises a search as the winners and effects of a past tuning.
#pragma once

#include "experience/record.h"
#include "search/history.h"

// `confirmed` is the point of the recipe, or NULL if nothing has won.
void summarise_history(const Subject *subject, const History *history, const Point *confirmed,
                       PastTuning *tuning);
