// Reads honecc.ini, which holds the options of `tune` under [tune].
#pragma once

#include "cli/options.h"

// Adds the options of the working folder's file, if there is one, as defaults for `settings`. The
// file may hold 1 MiB, and a line 64 KiB.
bool ini_merge_defaults(Settings *settings, Error *error);
