// The findings that only the source shows: a whole for a part, an element for a section, and a
// member that points to something that is never mapped.
#pragma once

#include "offload/page.h"

void review_page(const Page *page, Trace *trace);

// Reviews each file of the trace that can be read, and parsed without its build's flags.
bool review_sources(Trace *trace, Error *error);
