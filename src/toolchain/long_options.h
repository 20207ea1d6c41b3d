// Rewrites GNU's long spellings of a compiler's options, such as `--include-directory DIR` for `-I
// DIR`.
#pragma once

#include "util/text.h"

// Replaces each long option by its short form. An option whose short form the fingerprint covers is
// only joined to its value, since the fingerprints in released recipes do not include it.
void long_options_shorten(Strings *arguments, const char *const *with_value);
