// Tells the user which optimisations the guards have withheld from which files.
#pragma once

#include "project/request.h"

// Without `all`, only the first few are listed.
void report_exclusions(const Exclusions *exclusions, bool all, Buffer *text);

// Returns the share of the time in hot files that --allow rounding would open to tuning.
double report_held_by_rounding(const Result *result);

// Adds a line that gives that share, unless it is 0.
void report_rounding(const Result *result, Buffer *text);
