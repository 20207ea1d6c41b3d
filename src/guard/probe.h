// A compile that only answers a question about the task's source.
#pragma once

#include "compile/cache.h"

typedef struct {
    bool succeeded;
    char *output; // its path
    Mapping content;
    Buffer diagnostics;
} CompileProbe;

// Adds `program`, or with NULL the user's compiler, and the call's arguments that play one of
// `roles`, without those that would have a warning fail the compile.
void probe_select_arguments(const CompilerCommand *call, unsigned roles, const char *program,
                            Strings *arguments);

// Clang refuses a precompiled header under other flags than it was made with. The user's own
// compile has shown it to be up to date.
void probe_trust_headers(const CompilerCommand *call, Strings *arguments);

// Runs `program`, or with NULL the user's compiler, with the user's flags,
// then `mode`, which says what to write, and then `more`, which may be NULL. `probe` must be
// released whatever happens.
bool probe_run(const ToolInvocation *task, const char *program, const char *const *mode,
               const Strings *more, CompileProbe *probe, Error *error);
void probe_release(CompileProbe *probe);

bool probe_has(const CompileProbe *probe, const char *text);

// Clang's bitcode that no pass has touched.
#define PROBE_BITCODE "-c", "-emit-llvm", "-Xclang", "-disable-llvm-passes", "-w", "-g0"

// Whether `flags` change the code that `program` makes.
bool probe_changes_code(const ToolInvocation *task, const char *program, const Strings *flags,
                        bool *changes, Error *error);
