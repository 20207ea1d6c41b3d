// Decides from a watched run whether two runs of a workload can be made at once, and how.
//
// Each function returns a reason for the user, which the caller frees, or NULL if there is none.
#pragma once

#include "workload/run.h"

// Returns why two runs at once would disturb each other.
char *pairing_why_unsafe(const Run *run);

// Returns why the CPU times of two runs would be a poor measure.
char *pairing_why_unsuitable(const Run *run);

// Returns why a run needs more than one core.
char *pairing_why_parallel(const Run *run);
