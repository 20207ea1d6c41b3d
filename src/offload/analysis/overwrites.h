// Recognises a kernel that overwrites all of an array. This is the only fact about a kernel that
// the proof takes from the syntax.
#pragma once

#include "offload/source/file.h"

// Whether the kernel is `for (i = 0; i < length; i++) { … item[i] = …; }` over all of the item.
bool overwrites_item(const SourceFile *source, const Directive *kernel, const Item *item);
