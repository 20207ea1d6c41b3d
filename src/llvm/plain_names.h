// Runs passes that know a function by its name, as those of PGO do.
//
// Such a pass puts the module's name before that of a local function, and splitting gives shared
// functions a suffix (split.h). Either would change with other decisions, or with an edit
// elsewhere.
#pragma once

#include "llvm/module.h"

// While the passes run, each function is external and has no such suffix. They must delete none.
bool plain_names_run(Module *module, const char *pipeline, Error *error);
