// GCC's profile, as one file. GCC writes a KEY.gcda for each source, and finds it again only by
// its path; so they are packed together, and a compile gets its own put where it is told to look.
//
// The file is a row of members: a line "KEY SIZE", both as 16 hexadecimal digits, then the bytes.
#pragma once

#include "base/error.h"
#include "base/hash.h"

// The key of a source, by its name in a recipe and the fingerprint of its flags.
Hash counts_key(const char *name, Hash flags);

// Adds each KEY.gcda in `folder`.
bool counts_pack(const char *folder, Buffer *packed, Error *error);

// Adds one member to `counts`; or nothing, if there is none.
bool counts_unpack(const char *path, Hash key, Buffer *counts, Error *error);

// How many edges of the control flow a member has counted in all.
double counts_total(const char *path, Hash key);

// Whether every function of a member has run.
bool counts_cover_all(const char *path, Hash key);
