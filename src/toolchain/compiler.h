// Finds out which compiler a command runs.
#pragma once

#include "toolchain/tool.h"
#include "util/error.h"

#define CLANG "clang-" HONECC_LLVM_VERSION
#define CLANGXX "clang++-" HONECC_LLVM_VERSION

// Returns the kind of tool that a shell would run for `command`.
Tool compiler_tool(const char *command);

typedef struct {
    char name[48]; // "clang 22.1.8", "gcc 12.2.0"
    char target[96];
} Compiler;

// Asks a compiler for its version and target. Starting clang takes 30 ms, so the answer is kept in
// $XDG_CACHE_HOME/honecc for as long as the executable stays the same.
bool compiler_identify(const char *command, Compiler *compiler, Error *error);

// Returns the command for the compiler of this name, such as "gcc 12.2.0": its C++ driver if the
// command `like` is one. The caller frees it.
char *compiler_command(const char *name, const char *like);

// Whether compilers with these two target triples make code for the same system.
bool compiler_targets_alike(const char *a, const char *b);

// Whether the compiler would find a library of this file name for a link.
bool compiler_finds_library(const char *command, const char *name);
