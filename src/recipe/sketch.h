// A sketch tells whether two sources have mostly the same lines, as a source has after it was
// renamed and edited. It is a MinHash of eight bytes, and shows nothing of the text.
//
// Users' recipes hold sketches, so they may never be computed differently.
#pragma once

#include "util/hash.h"

enum { SKETCH_BYTES = 8 };

// Returns 0 if the file cannot be read, or has no line of any length.
Hash sketch_of_file(const char *path);

// Returns how many of their bytes agree. Each does with a chance that is the share of all their
// lines that both files have.
int sketch_agreement(Hash a, Hash b);
