// Finds the part of a recipe that plain flags can say, and the sources that must go without it.
//
// No guard runs in an exported build. So the guards see every source now, and one for which they
// would have to do more than add a flag is left alone.
#pragma once

#include "launcher/plain_flags.h"
#include "project/builder.h"

// The folder and the file that hold an export's profile.
#define GCC_PROFILE "profile"
#define CLANG_PROFILE "profile.profdata"

// Fills `plain` with the recipe's decisions that are for the whole build and need only a flag.
// Without `with_lto` it leaves that out too.
void export_choose_decisions(const Recipe *recipe, bool with_lto, Recipe *plain);

// Returns the first tuned link, or NULL.
const Node *export_first_link(const Recording *recording);

// Gives the flags of such a recipe, and writes its profile into `folder`.
bool export_find_flags(Builder *builder, const Recipe *plain, const char *folder, PlainFlags *flags,
                       Exclusions *exclusions, Error *error);
