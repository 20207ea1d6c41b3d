// Finds out what an installed compiler can do, by trying it.
#pragma once

#include "recipe/knobs.h"
#include "toolchain/compiler.h"
#include "util/text.h"

typedef struct {
    Compiler compiler;
    CompilerKind compiler_kind;
    Strings hidden; // clang's -mllvm options, or GCC's flags and parameters, as knobs name them
    Strings cpus;   // the values that -mtune accepts
    bool profiles;  // the profile runtime is there and, for clang, so is llvm-profdata
    bool lto;       // a link with LTO works
    bool pipelines; // honecc can run the compiler's passes
    char *profdata;
} Toolchain;

// Leaves a few files in `scratch`.
bool toolchain_probe(const char *command, const char *scratch, Toolchain *toolchain, Error *error);

// Whether the compiler knows the option. What a build-level knob needs is up to its optimisation.
bool toolchain_has(const Toolchain *toolchain, const KnobSpec *spec, const char *value);
void toolchain_release(Toolchain *toolchain);
