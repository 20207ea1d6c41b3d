// Builds the command line of honecc-passes, which runs clang's pass pipeline in clang's place.
#pragma once

#include "compile/invoke.h"
#include "compile/pipeline.h"

// Gives the pipeline that clang would run with these options of LLVM's, after these edits.
bool passes_query_pipeline(const ToolInvocation *task, const Strings *options, const Edits *edits,
                           Pass *pipeline, Error *error);

// Adds the program, the bitcode that it reads and the bitcode that it writes. Its steps follow.
void passes_start_arguments(const Plan *plan, const char *from, const char *to, Strings *arguments);

// Adds the steps that do what clang does up to and including reading the profile. `options` are
// LLVM's.
void passes_add_early(const ToolInvocation *task, const Pass *pipeline, const Strings *options,
                      Strings *steps);

// Adds the steps for the rest of the pipeline, which passes_query_pipeline has given for `edits`.
void passes_add_late(const ToolInvocation *task, const Pass *pipeline, const Strings *options,
                     const Edits *edits, Strings *steps);
