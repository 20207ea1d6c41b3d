// Models what the functions of the C and C++ libraries do with the pointers that they are given.
#pragma once

#include "ir/effects.h"

#include <stdbool.h>

typedef struct {
    const char *names; // separated by spaces; a final `*` stands for any ending
    // A letter for each argument, of which the last repeats: r reads, w also writes, o only writes,
    // c is copied to the first, f frees, m is moved to the result, p is given a new object, - is
    // left alone.
    const char *arguments;
    // The storage of the object that it returns. With STORAGE_OTHER it allocates nothing, and its
    // result
    // may point into any argument.
    Storage allocates;
    EffectKind kind; // a further effect, or 0
} FunctionModel;

// Returns NULL for a function that may keep a pointer, or call back.
const FunctionModel *libc_model_of(const char *name);
