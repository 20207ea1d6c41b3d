// What an installed clang can do, found by trying it.
#pragma once

#include "base/text.h"
#include "compile/compiler.h"
#include "recipe/knobs.h"

typedef struct {
    Compiler compiler;
    Strings hidden; // its -mllvm options, sorted
    Strings cpus;   // what it takes for -mtune
    bool profiles;  // it has the profile runtime and llvm-profdata
    bool lto;       // it has lld, and writes objects that serve with and without LTO
    bool pipelines; // honecc can run its passes
    char *profdata, *nm;
} Toolchain;

// Leaves a few files in `scratch`.
bool toolchain_probe(const char *command, const char *scratch, Toolchain *toolchain, Error *error);
bool toolchain_has(const Toolchain *toolchain, const KnobSpec *spec, const char *value);
void toolchain_release(Toolchain *toolchain);
