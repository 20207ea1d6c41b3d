// Reads a source with libclang, which no other folder includes.
#pragma once

#include "util/error.h"
#include "util/text.h"

// Adds a line (ast/node.h) for each node of each function that is defined in the file `of`. That
// file is the source at `path`, or one that it includes.
bool listing_make(const char *path, const char *of, const Strings *flags, Buffer *listing,
                  Error *error);
