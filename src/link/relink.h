// Runs the user's link again, with just the objects that it took and in their order, so that no
// archive is searched anew and each symbol comes from where it came before.
#pragma once

#include "link/replacement.h"

typedef struct {
    bool collects; // sections that nothing uses
    bool folds;    // like code, by lld
} Savings;

// What the linker prints on its standard output goes to `output`. The linker's failure makes the
// task fail.
bool relink(const Resolution *resolution, const Replacement *replacement, Savings savings,
            const char *scratch, Buffer *output, Error *error);
