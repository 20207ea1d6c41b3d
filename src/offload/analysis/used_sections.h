// Finds the parts that a kernel uses of an array or a struct that is mapped whole.
#pragma once

#include "offload/source/file.h"

// Adds list items that cover all that the kernel uses of the item. Returns their share of the
// item's size, or 1 if there are no such parts. `trips` is the trip count of the kernel's loop, or
// 0.
double used_sections_find(const SourceFile *source, const Directive *kernel, const Item *item,
                          long long trips, Strings *parts);
