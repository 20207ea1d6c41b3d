// What a call of OMITTED (base/probes.h) does to the pointers, for pointers.c.
#pragma once

#include "ir/heap.h"

// Adds the location of each global whose symbol may stand for this name in the source.
void omitted_find_globals(const Heap *heap, const char *name, Set *locations);

// Applies the effects to the variables at these locations, and adds what may be read and written.
void omitted_apply(Heap *heap, const Set *variables, unsigned effects, Set *read, Set *written);
