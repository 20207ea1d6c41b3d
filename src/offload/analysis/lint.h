// The findings that only the source shows: a whole for a part, an element for a section, and a
// member that points to something that is never mapped.
#pragma once

#include "offload/source/file.h"

void lint_source(const SourceFile *source, Trace *trace);

// Reviews each file of the trace that can be read, and parsed without its build's flags.
bool lint_trace_sources(Trace *trace, Error *error);
