// Fits a source's counts to the source as it is now.
//
// GCC knows a function by its number in the file, so one new function would cost all later ones
// their counts. But each also has a checksum of its graph, and edits seldom reorder functions. So
// the two sequences of checksums are aligned as diff aligns lines.
#pragma once

#include "util/file.h"

// Renumbers the functions of `counts`, unless they fit `notes` as they are. Returns whether counts
// were lost, and then adds the functions of `notes` that have none to `changed`.
bool gcda_align(Mapping notes, Buffer *counts, Strings *changed);

// GCC ignores the counts of any other release, although their form is the same within a series.
void gcda_set_minor_version(Buffer *counts, int minor);
