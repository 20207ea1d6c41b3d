// The two reasons to stop waiting for a child: a signal, and the deadline of the current phase.
// Both concern the whole process, so this is the one place that keeps such state.
#pragma once

#include "util/error.h"

// Seconds on a clock that only goes forward.
double clock_now(void);

// From now on SIGINT, SIGTERM and SIGHUP ask for a stop instead of ending the process.
void cancel_catch_signals(void);

// The signal that asked for a stop, or 0.
int cancel_signal(void);

// Becomes readable once a signal has asked for a stop; -1 if none are caught.
int cancel_descriptor(void);

// Sets the deadline, as a time of clock_now(); INFINITY for none.
void cancel_at(double deadline);
double cancel_deadline(void);

// Fails with ERROR_INTERRUPTED or ERROR_DEADLINE once it is time to stop.
bool cancel_check(Error *error);
