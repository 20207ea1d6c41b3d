// One call on its way through the tools: what compiles, links and their guards are built of.
//
// A step runs only while all before it have succeeded, so a list of steps needs no checks between.
#pragma once

#include "compile/apply.h"

typedef struct {
    const CompilerCommand *call;
    const Plan *plan;
    const CompileContext *place;
    CompileResult *applied;
} ToolInvocation;

bool task_is_for_diagnostics(const char *argument);

// Adds the call's arguments that play one of `roles`, and then the plan's. The plan's compiler
// takes the place of the call's.
void task_arguments(const ToolInvocation *task, unsigned roles, Strings *arguments);

// The same for a run of clang on bitcode, which the caller adds.
void task_bitcode_arguments(const ToolInvocation *task, Strings *arguments);

// Has clang's front end write bitcode that no pass has touched.
void task_front_end_arguments(const ToolInvocation *task, const char *bitcode, Strings *arguments);

// Starts the arguments of honecc-passes.
void task_passes_arguments(const char *from, const char *to, Strings *arguments);

// Adds the steps of honecc-passes that do what clang does up to reading the profile, and after it.
// `options` are LLVM's. The pipeline has been through the `edits` that concern single places.
void task_add_early(const ToolInvocation *task, const Pass *pipeline, const Strings *options,
                    Strings *steps);
void task_add_late(const ToolInvocation *task, const Pass *pipeline, const Strings *options,
                   const Edits *edits, Strings *steps);

// Runs and releases `arguments`. Its standard output goes to `output`, unless that is NULL.
bool task_run(const ToolInvocation *task, Strings *arguments, Buffer *output, Error *error);

// A file that the call names, as honecc can open it. The caller frees it.
char *task_path(const ToolInvocation *task, const char *name);

// Makes a copy of the file the call's output.
bool task_deliver(const ToolInvocation *task, const char *path, Error *error);

// The pipeline that clang would run with these options of LLVM's, after these edits.
bool task_pipeline(const ToolInvocation *task, const Strings *options, const Edits *edits,
                   Pass *pipeline, Error *error);
