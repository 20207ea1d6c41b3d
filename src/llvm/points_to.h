// Works out where every pointer of a program may lead, on any path, and what each instruction may
// therefore read and write.
//
// This is Andersen's analysis, sensitive to fields and to calling contexts. All frames are walked
// until no set grows, and one more round then records the effects.
#pragma once

#include "llvm/points_to_result.h"

// The modules are unoptimised, with line numbers. If the program is `open`, code that is not among
// them may call whatever they export. The caller frees the result with points_to_free.
bool points_to_analyse(Module *const *modules, int count, bool open, PointsTo *pointers,
                       Error *error);
