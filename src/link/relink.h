// Runs the user's link again, with exactly the objects that it took and in their order. No archive
// is searched again, so each symbol comes from the same place as before.
#pragma once

#include "link/replacement.h"
#include "optimise/link_change.h"

typedef struct {
    bool gc_sections;             // the linker drops sections that nothing uses
    bool folds;                   // lld folds identical code
    const LinkAddition *addition; // may be NULL
} RelinkOptions;

// The linker's standard output goes to `output`. If the linker fails, so does the task.
bool relink(const Resolution *resolution, const Replacement *replacement, RelinkOptions options,
            const char *scratch, Buffer *output, Error *error);
