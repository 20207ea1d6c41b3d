// A module of LLVM's IR, and running passes on it. Only this folder sees LLVM's C API.
//
// LLVM's options are global to a process, a bad one ends it, and a pass may crash or never end.
// So this is only ever called in a process of its own.
#pragma once

#include "base/error.h"

typedef struct Module Module;

// Reads bitcode; NULL on failure.
Module *module_read(const char *path, Error *error);

// Sets one of LLVM's options, such as "-inline-threshold=250", for the passes run after it.
void module_set_option(const char *option);

// Runs a pipeline given as text. Functions that a profile no longer fits are reported on standard
// error, in clang's words.
bool module_run(Module *module, const char *pipeline, Error *error);

// Verifies the module and writes it as bitcode.
bool module_write(const Module *module, const char *path, Error *error);

void module_free(Module *module);
