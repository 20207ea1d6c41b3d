// GNU's long spellings of a compiler's options, such as `--include-directory DIR` for `-I DIR`.
#pragma once

#include "util/text.h"

// Replaces each by its short form. One whose short form the fingerprint covers is only joined to
// its value, since released recipes' fingerprints were taken without it.
void long_options_shorten(Strings *arguments, const char *const *with_value);
