// The two reasons to stop waiting for a child: a signal, and the deadline of the current phase.
// Both concern the whole process, so this is the one place that keeps such state.
#pragma once

#include "base/error.h"

// Seconds on a clock that only goes forward.
double clock_now(void);

// From now on SIGINT, SIGTERM and SIGHUP ask for a stop instead of ending the process.
void stop_catch_signals(void);

// The signal that asked for a stop, or 0.
int stop_signal(void);

// Becomes readable once a signal has asked for a stop; -1 if none are caught.
int stop_descriptor(void);

// Sets the deadline, as a time of clock_now(); INFINITY for none.
void stop_at(double deadline);
double stop_deadline(void);

// Fails with ERROR_INTERRUPTED or ERROR_DEADLINE once it is time to stop.
bool stop_check(Error *error);
