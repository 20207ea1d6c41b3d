// Finds what the decisions that the user has not allowed would add to the winner's gain.
//
// Each is added to the winner's recipe alone, and is never written anywhere. A race picks its best
// value, and fresh runs give the figure. Decisions that change the program's results are not tried.
#pragma once

#include "tune/internal.h"

// Returns the seconds to keep for that, if a build like `winner` wins.
double not_allowed_seconds(const Tuning *tuning, const Built *winner);

// Fills in `result->not_allowed`, with the cheapest decisions first and for as long as there is
// time.
bool not_allowed_measure(Tuning *tuning, Result *result, Error *error);
