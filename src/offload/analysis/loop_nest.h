// Which clauses of a kernel can change without a change to its results.
#pragma once

#include "offload/analysis/accesses.h"

// Why the kernel must keep its teams, threads and schedule; or NULL.
const char *nest_obstacle(const ProgramEffects *program, const SourceFile *source,
                          const Directive *kernel, bool fast_math);
// How many of its loops can be collapsed: they nest perfectly, and no trip depends on another.
int nest_depth(const ProgramEffects *program, const SourceFile *source, const Directive *kernel);
