// The one thing that the syntax tells the analysis about a kernel: that it leaves nothing of an
// array.
#pragma once

#include "offload/source/file.h"

// Whether the kernel is `for (i = 0; i < length; i++) { … item[i] = …; }` over all of the item.
bool overwrites_item(const SourceFile *source, const Directive *kernel, const Item *item);
