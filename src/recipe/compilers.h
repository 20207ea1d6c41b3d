// The names of compilers in a recipe, such as "clang 22.1.8", and what follows from their versions.
#pragma once

#include <stdbool.h>

int compiler_major_version(const char *name);
int compiler_minor_version(const char *name);

// Whether the two are releases of one major version of one compiler. A recipe holds for both.
bool compilers_are_one_series(const char *a, const char *b);

// Returns the path that honecc-passes has for this clang, whether or not it is installed. There is
// one for each major version of LLVM. The caller frees it.
char *compiler_passes_path(const char *name);

// Whether this is a clang, and honecc can run its passes.
bool compiler_has_passes(const char *name);

// Whether this is the clang that the models, `skim` and `late-order` are for.
bool compiler_is_latest_clang(const char *name);
