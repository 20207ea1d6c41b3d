// Runs programs under the OMPT tool, and reads what it has written (offload/events.h).
#pragma once

#include "offload/trace/timeline.h"

// Adds the environment variables, as NAME=VALUE, that make a program write its trace to `folder`.
bool trace_environment(const char *folder, Strings *environment, Error *error);

// Adds the folder's events to the trace, and removes them. `timeline_path` may be NULL.
bool trace_read(const char *folder, const char *timeline_path, Trace *trace, Error *error);
