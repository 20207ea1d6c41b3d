// Runs programs under the OMPT tool, and reads what it has written (inject/events.h).
#pragma once

#include "offload/timeline.h"

// Adds the variables, as NAME=VALUE, that have a program traced into this folder.
bool tracer_environment(const char *folder, Strings *environment, Error *error);

// Adds the folder's events to the trace, and removes them. `timeline_path` may be NULL.
bool tracer_collect(const char *folder, const char *timeline_path, Trace *trace, Error *error);
