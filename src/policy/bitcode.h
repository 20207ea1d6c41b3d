// Compiles a file of C, C++ or LLVM IR to bitcode on which no pass has run.
#pragma once

#include "util/text.h"

#define SOURCE_KINDS ".c, .cc, .cpp, .cxx, .ll or .bc"

// Returns the file's language as clang's -x calls it, or NULL for any other extension.
const char *bitcode_language(const char *path);

// `flags` follow the -O of `level`. A file that does not compile is ERROR_PROJECT.
bool bitcode_make(const char *path, char level, const Strings *flags, const char *bitcode,
                  Error *error);
