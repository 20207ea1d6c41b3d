// Reads a module of LLVM IR, runs passes on it and writes it. Only this folder sees LLVM's C API.
//
// LLVM's options are global to a process, and a pass may crash or never end. So these functions are
// only ever called in a process of their own.
#pragma once

#include "util/hash.h"

typedef struct Module Module;

// Initialises LLVM's targets. Reading a module does so too, but a process that forks for each
// module saves time by calling this once beforehand.
void module_prepare_targets(void);

// Reads bitcode, and returns NULL on failure.
Module *module_read(const char *path, Error *error);
// Like module_read, but keeps the names of values.
Module *module_read_named(const char *path, Error *error);

// Runs a pipeline given as text. Functions that a profile no longer fits are reported on standard
// error, in clang's words.
bool module_run(Module *module, const char *pipeline, Error *error);

// Runs a pipeline, or sets one of LLVM's options, such as "-inline-threshold=250", for the passes
// run after it. LLVM silently ignores an option that it does not know.
bool module_step(Module *module, const char *step, Error *error);

// Makes available_externally functions emit code, so that their work is counted whether or not they
// are inlined.
void module_keep_bodies(Module *module);

// A profile knows a static function by the name of its source.
void module_name_source(Module *module, const char *name);

Hash module_hash(const Module *module);

typedef struct {
    const char *pipeline; // runs first
    bool for_size;        // code is generated as at -Oz, else as at -O3
    bool as_text;         // assembly, else an object
} Emission;

// Appends the machine code of a copy of the module. The code is only fit for training: its
// constructors are in .ctors, which lld ignores.
bool module_emit(const Module *module, Emission emission, Buffer *code, Error *error);

// Verifies the module and writes it as bitcode.
bool module_write(const Module *module, const char *path, Error *error);

void module_free(Module *module);
