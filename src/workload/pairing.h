// Decides from a watched run whether two runs of a workload can be made at once, and how.
//
// A reason is for the user, and the caller frees it. It is NULL if there is none.
#pragma once

#include "workload/run.h"

// Returns the share of a run in which none of its threads could run; 0 if it is too short to tell.
double pairing_idle_share(const Run *run);

// Returns why two runs at once would disturb each other. `earlier` are the temporary files of
// another run.
char *pairing_why_unsafe(const Run *run, const TemporaryFiles *earlier);

// Returns why the CPU times of two runs would be a poor measure.
char *pairing_why_unsuitable(const Run *run);

// Returns why a run needs more than one core.
char *pairing_why_parallel(const Run *run);
