// The compiles and links that the tuned build had, and that the recipe leaves as they are. Knowing
// them keeps the launcher from taking one for a tuned file under another name or other flags.
//
// The launcher reads the list for each file of a build, so it is one string of short hashes.
#pragma once

#include "util/hash.h"

// A source is known by its name and either its fingerprint, or just one of the first two of these.
enum { UNTUNED_NOT_PIC = 1, UNTUNED_PIC, UNTUNED_LINK };

// `keys` is sorted and joined when it is complete.
void untuned_add(Strings *keys, const char *name, Hash variant);
char *untuned_join(Strings *keys);

// `untuned` may be NULL.
bool untuned_has(const char *untuned, const char *name, Hash variant);
