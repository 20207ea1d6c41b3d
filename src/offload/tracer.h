// Runs programs under the OMPT tool, and reads what it has written (inject/events.h).
#pragma once

#include "offload/trace.h"

enum { MOST_TIMELINE_EVENTS = 1000000 };

// Adds the variables, as NAME=VALUE, that have a program traced into this folder.
bool tracer_environment(const char *folder, Strings *environment, Error *error);

// Adds the folder's events to the trace, and removes them. Unless `timeline` is NULL, the first of
// them are written there, in the format that Perfetto and Chrome read.
bool tracer_collect(const char *folder, const char *timeline, Trace *trace, Error *error);
