// Which compiler a command is.
#pragma once

#include "base/error.h"
#include "compile/tool.h"

#define CLANG "clang-" HONECC_LLVM_VERSION
#define CLANGXX "clang++-" HONECC_LLVM_VERSION

// What kind of tool a shell would run for `command`.
Tool compiler_tool(const char *command);

typedef struct {
    char name[48]; // "clang 22.1.8"
    char target[96];
} Compiler;

// Asks a clang for its version and target. Starting clang takes 30 ms, so the answer is kept in
// $XDG_CACHE_HOME/honecc for as long as the executable stays the same.
bool compiler_identify(const char *command, Compiler *compiler, Error *error);

// Whether honecc's own LLVM can read this compiler's bitcode and run its passes.
bool compiler_shares_llvm(const Compiler *compiler);
