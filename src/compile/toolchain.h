// What an installed compiler can do, found by trying it.
#pragma once

#include "base/text.h"
#include "compile/call.h"
#include "compile/compiler.h"
#include "recipe/knobs.h"

typedef struct {
    Compiler compiler;
    Family family;
    Strings hidden; // clang's -mllvm options, or GCC's flags and parameters, as knobs name them
    Strings cpus;   // what it takes for -mtune
    bool profiles;  // it has the profile runtime, and clang llvm-profdata
    bool lto;       // it can link with LTO, and writes objects that serve with and without
    bool pipelines; // honecc can run its passes
    char *profdata;
} Toolchain;

// Leaves a few files in `scratch`.
bool toolchain_probe(const char *command, const char *scratch, Toolchain *toolchain, Error *error);
bool toolchain_has(const Toolchain *toolchain, const KnobSpec *spec, const char *value);
void toolchain_release(Toolchain *toolchain);

// Whether the compiler may fuse a multiplication and an addition under this compile's flags.
// Where it may, results depend on the compiler, and under GCC on how it has optimised.
bool toolchain_fuses(const Call *call, const char *folder, bool *fuses, Error *error);
