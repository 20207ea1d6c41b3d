// GCC's profile, as one file. GCC writes a KEY.gcda for each source, and finds it again only by
// its path; so they are packed together, and a compile gets its own put where it is told to look.
//
// The file is a row of members: a line "KEY SIZE", both as 16 hexadecimal digits, then the bytes.
#pragma once

#include "toolchain/command.h"
#include "util/error.h"
#include "util/file.h"
#include "util/hash.h"

// Without this flag GCC knows a function by its file's path, and finds no profile in another tree.
#define PLAIN_IDS "--param=profile-func-internal-id=1"

// The key of a source, by its name in a recipe and the fingerprint of its flags.
Hash gcda_key(const char *name, Hash flags);

// A source may be compiled several times with other macros or headers. Each such variant has a key
// of its own, which differs from the source's in its last four digits.
Hash gcda_variant_key(Hash key, const CompilerCommand *call);

// Adds each KEY.gcda in `folder`. A profile is committed, so the values that the program has
// computed with are left out, but for a usual one of up to 16, or a power of two up to 256.
bool gcda_pack(const char *folder, Buffer *packed, Error *error);

// Adds the members of a packed profile likewise. Those of earlier releases hold such values.
void gcda_repack(Mapping from, Buffer *packed);

// Adds the member with this key to `counts`. Without one, it adds the source's variant of number
// `choice`, or nothing. `more` is set if there is another to choose.
bool gcda_unpack(const char *path, Hash key, int choice, Buffer *counts, bool *more, Error *error);

// How many edges of the control flow a source's variants have counted in all.
double gcda_total(const char *path, Hash key);

// Whether every function of them has run.
bool gcda_cover_all(const char *path, Hash key);
