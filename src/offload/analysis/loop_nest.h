// Decides which clauses of a kernel can change without changing its results.
#pragma once

#include "offload/analysis/accesses.h"

// Returns why the kernel must keep its teams, threads and schedule, or NULL.
const char *loop_nest_blocker(const ProgramEffects *program, const SourceFile *source,
                              const Directive *kernel, bool fast_math);
// Returns how many of the kernel's loops can be collapsed: they nest perfectly, and no iteration
// depends on another.
int loop_nest_collapsible_depth(const ProgramEffects *program, const SourceFile *source,
                                const Directive *kernel);
