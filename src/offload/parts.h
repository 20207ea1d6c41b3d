// The parts of an array or a struct that a kernel uses, where it is mapped whole.
#pragma once

#include "offload/page.h"
#include "offload/trace.h"

// Adds list items that cover all that the kernel uses of the item, and gives their share of its
// size; 1 if there are no such parts. `trips` are those of the kernel's loop, or 0.
double parts_find(const Page *page, const Directive *kernel, const Item *item, long long trips,
                  Strings *parts);

// The flow of an item at its directive, or NULL.
const Flow *parts_flow(const Trace *trace, const Page *page, const Directive *directive,
                       const Item *item);

// Adds the findings that only the source shows: a whole for a part, an element for a section, and a
// member that points to something that is never mapped.
void parts_review(const Page *page, Trace *trace);
// The same for each file of the trace that can be read, and parsed without its build's flags.
bool parts_review_all(Trace *trace, Error *error);
