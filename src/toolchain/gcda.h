// Keeps GCC's profile as one file. GCC writes a KEY.gcda for each source, and finds it again only
// by its path. These files are packed together, and each is unpacked where its compile will look.
//
// The file is a sequence of members: a line "KEY SIZE", both as 16 hexadecimal digits, then the
// bytes.
#pragma once

#include "toolchain/command.h"
#include "util/error.h"
#include "util/file.h"
#include "util/hash.h"

// Without this flag GCC knows a function by its file's path, and finds no profile in another tree.
#define PLAIN_IDS "--param=profile-func-internal-id=1"

// Returns the key of a source, from its name in a recipe and the fingerprint of its flags.
Hash gcda_key(const char *name, Hash flags);

// A source may be compiled several times with other macros or headers. Each such variant has a key
// of its own, which differs from the source's in its last four digits.
Hash gcda_variant_key(Hash key, const CompilerCommand *call);

// Adds each KEY.gcda in `folder`. A profile is committed, so the values that the program has
// computed with are left out, except for a dominant value of up to 16, or a power of two up to 256.
bool gcda_pack(const char *folder, Buffer *packed, Error *error);

// Adds the members of a packed profile, and leaves out the same values. The profiles of earlier
// releases still hold them.
void gcda_repack(Mapping from, Buffer *packed);

// Adds the member with this key to `counts`. If there is none, adds the source's variant number
// `choice`, or nothing. `more` is set if there is another to choose.
bool gcda_unpack(const char *path, Hash key, int choice, Buffer *counts, bool *more, Error *error);

// Returns the sum of the edge counts of all of a source's variants.
double gcda_total(const char *path, Hash key);

// Whether every function of a source's variants has run.
bool gcda_cover_all(const char *path, Hash key);
