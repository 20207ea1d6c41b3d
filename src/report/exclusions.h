// What the guards have kept from which file, for people.
#pragma once

#include "project/request.h"

// Without `all`, only the first few are listed.
void report_exclusions(const Exclusions *exclusions, bool all, Buffer *text);

// The share of the time in hot files that --allow rounding would open to tuning, and a line that
// says so if there is any.
double report_held_by_rounding(const Result *result);
void report_rounding(const Result *result, Buffer *text);
