// Runs a probe: a compile whose only purpose is to answer a question about the task's source.
#pragma once

#include "compile/cache.h"

typedef struct {
    bool succeeded;
    char *output; // the path of what it wrote
    Mapping content;
    Buffer diagnostics;
} CompileProbe;

// Adds `program`, or the user's compiler if that is NULL, and the call's arguments that play one of
// `roles`. Arguments that would make a warning fail the compile are left out.
void probe_select_arguments(const CompilerCommand *call, unsigned roles, const char *program,
                            Strings *arguments);

// Makes clang accept a precompiled header under other flags than it was made with. The user's own
// compile has shown the header to be up to date.
void probe_trust_headers(const CompilerCommand *call, Strings *arguments);

// Runs `program`, or the user's compiler if that is NULL. It gets the user's flags, then `mode`,
// which says what to write, and then `more`, which may be NULL. `probe` must be released whatever
// happens.
bool probe_run(const ToolInvocation *task, const char *program, const char *const *mode,
               const Strings *more, CompileProbe *probe, Error *error);
void probe_release(CompileProbe *probe);

// Whether the probe's output contains `text`.
bool probe_has(const CompileProbe *probe, const char *text);

// In this mode clang writes bitcode that no pass has touched.
#define PROBE_BITCODE                                                                              \
    "-c", "-emit-llvm", "-Xclang", "-disable-llvm-passes", "-Xclang", "-emit-llvm-uselists", "-w", \
        "-g0"

// Has the user's clang print the source's IR as text. Otherwise like probe_run.
bool probe_print_ir(const ToolInvocation *task, const Strings *more, bool optimised,
                    CompileProbe *probe, Error *error);

// Sets `changes` to whether `flags` change the code that `program` generates.
bool probe_changes_code(const ToolInvocation *task, const char *program, const Strings *flags,
                        bool *changes, Error *error);
