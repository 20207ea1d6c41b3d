// Makes a stub: a small object from lines of assembly, with the same hardening notes as the link's
// other objects.
#pragma once

#include "link/resolution.h"

// Whether assembly can spell the symbol without quotes.
bool stub_can_name(const char *symbol);

// Adds the stub's path to `objects`, unless there are no lines.
bool stub_assemble(const Resolution *resolution, const Strings *lines, Strings *objects,
                   Error *error);
