// Brings a file of C, C++ or LLVM's IR to bitcode that no pass has touched.
#pragma once

#include "util/text.h"

#define SOURCE_KINDS ".c, .cc, .cpp, .cxx, .ll or .bc"

// What clang's -x calls the file's language, by its name; NULL if it is none of those.
const char *bitcode_language(const char *path);

// `flags` follow the -O of `level`. A file that does not compile is ERROR_PROJECT.
bool bitcode_make(const char *path, char level, const Strings *flags, const char *bitcode,
                  Error *error);
