// Derives the limits on a candidate's time, memory and output from what the baseline has needed, so
// that a miscompiled program can neither hang the tuning nor fill the machine.
#pragma once

#include "workload/run.h"

// Returns the limits for the first runs, when nothing is known about the workload.
ProcessLimits run_limits_initial(void);

// Raises `limits` to several times what a finished run and its preparation have needed.
void run_limits_widen(ProcessLimits *limits, const Run *run);

ProcessLimits run_limits_scale(ProcessLimits limits, double factor);
