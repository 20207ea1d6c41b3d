// Makes x86-64 assembly count the instructions that it executes.
//
// The count is added to the finished machine code, so the code that is counted is the code that
// would run. What it calls in other files is not counted, but for memcpy, memmove and memset, into
// which passes turn loops: those are charged by their length. Threads may lose some of their
// counts.
#pragma once

#include "util/text.h"

// At its exit, the program writes the count to the file at `path`, as 8 bytes.
void instruction_count_instrument(const char *assembly, const char *path, Buffer *rewritten);
