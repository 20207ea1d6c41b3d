// Works out where every pointer of a program may lead, on any path, and lists what each
// instruction may read and write (base/deeds.h).
//
// It is Andersen's analysis: all frames are walked again and again, until no set grows.
#pragma once

#include "ir/module.h"

// The modules are unoptimised, with lines. If the program is `open`, code that is not among them
// may call whatever they export.
bool deeds_list(Module *const *modules, int count, bool open, Buffer *listing, Error *error);
