// What an installed compiler can do, found by trying it.
#pragma once

#include "recipe/knobs.h"
#include "toolchain/compiler.h"
#include "util/text.h"

typedef struct {
    Compiler compiler;
    CompilerKind compiler_kind;
    Strings hidden; // clang's -mllvm options, or GCC's flags and parameters, as knobs name them
    Strings cpus;   // what it takes for -mtune
    bool profiles;  // it has the profile runtime, and clang llvm-profdata
    bool lto;       // it can link with LTO
    bool pipelines; // honecc can run its passes
    char *profdata;
} Toolchain;

// Leaves a few files in `scratch`.
bool toolchain_probe(const char *command, const char *scratch, Toolchain *toolchain, Error *error);

// Whether the compiler knows the option. What a build-level knob needs is up to its optimisation.
bool toolchain_has(const Toolchain *toolchain, const KnobSpec *spec, const char *value);
void toolchain_release(Toolchain *toolchain);
