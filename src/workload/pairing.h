// Decides from a watched run whether two runs of a workload can share a core.
//
// Both functions return a reason for the user, which the caller frees, or NULL if there is none.
#pragma once

#include "workload/run.h"

// Returns why two runs at once would disturb each other.
char *pairing_why_unsafe(const Run *run);

// Returns why the CPU times of two runs on one core would be a poor measure.
char *pairing_why_unsuitable(const Run *run);
