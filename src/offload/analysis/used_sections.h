// The parts of an array or a struct that a kernel uses, where it is mapped whole.
#pragma once

#include "offload/source/file.h"

// Adds list items that cover all that the kernel uses of the item, and gives their share of its
// size; 1 if there are no such parts. `trips` are those of the kernel's loop, or 0.
double used_sections_find(const SourceFile *source, const Directive *kernel, const Item *item,
                          long long trips, Strings *parts);
