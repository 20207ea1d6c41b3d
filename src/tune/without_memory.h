// Measures what the winner gains without its memory decisions (project/peak_memory.h). Their gain
// depends on the machine's kernel and its settings, and the rest of the recipe's does not.
#pragma once

#include "tune/internal.h"

// Returns the seconds to keep for that, if the incumbent wins and its build is like `winner`.
double without_memory_seconds(const Tuning *tuning, const Built *winner);

// Sets `result->without_memory`, if the winner has such a decision and there is time.
bool without_memory_measure(Tuning *tuning, Result *result, Error *error);
