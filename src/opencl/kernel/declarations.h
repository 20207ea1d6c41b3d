// Cuts a program down to one kernel and what that needs, before anything parses it. So no other
// kernel can hinder its tuning, or lengthen its builds.
#pragma once

#include "util/text.h"

// `parts` are the program's sources, with their macros expanded. Appends their declarations,
// without the functions that the kernel does not call, and without those that an earlier part has
// too. Fails with ERROR_PROJECT if the parts would mean something else as one source.
bool declarations_select(const Strings *parts, const char *kernel, Buffer *text, Error *error);
