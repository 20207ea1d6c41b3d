// Reads a source with libclang, which no other folder includes.
#pragma once

#include "base/error.h"
#include "base/text.h"

// Adds a line (base/syntax.h) for each node of each function that the file itself defines.
bool listing_make(const char *path, const Strings *flags, Buffer *listing, Error *error);
