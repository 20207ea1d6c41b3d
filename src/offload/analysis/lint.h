// Finds the mistakes that only the source shows: a whole object mapped where a part would do, an
// element mapped instead of a section, and a member that points to memory that is never mapped.
#pragma once

#include "offload/source/file.h"

void lint_source(const SourceFile *source, Trace *trace);

// Checks each file of the trace that can be read, and parsed without its build's flags.
bool lint_trace_sources(Trace *trace, Error *error);
