// Cancels waiting for a child, on a signal or at the deadline of the current phase. Both concern
// the whole process, so this module keeps them as global state.
#pragma once

#include "util/error.h"

// Returns the seconds on a monotonic clock.
double clock_now(void);

// Makes SIGINT, SIGTERM and SIGHUP request cancellation instead of ending the process.
void cancel_catch_signals(void);

// Returns the signal that requested cancellation, or 0.
int cancel_signal(void);

// Returns a descriptor that becomes readable after such a signal, or -1 if signals are not caught.
int cancel_descriptor(void);

// Sets the deadline, as a time of clock_now(); INFINITY for none.
void cancel_at(double deadline);
double cancel_deadline(void);

// Fails with ERROR_INTERRUPTED after a signal, and with ERROR_DEADLINE after the deadline.
bool cancel_check(Error *error);
