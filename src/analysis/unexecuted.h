// Leaves out of a tuning the sources of which the workloads run nothing.
//
// In a large program they are most of the build, and compiling them anew for each candidate would
// buy nothing.
#pragma once

#include "analysis/hot_files.h"

// Sets the builder's `unexecuted`, if there is a profile to tell by and enough to save. The sources
// of `earlier` stay in, so that no other program's recipe decides on them.
bool unexecuted_find(Builder *builder, const Profile profiles[COMPILER_COUNT],
                     const HotFiles *hot_files, const Recipes *earlier, Error *error);

// Sets the builder's `kept_from_other` to the sources that the workloads hardly run. Either
// compiler may be far slower than the other on some loop, and no measurement would show it there.
void unexecuted_keep_from_other(Builder *builder, const Profile *of_gcc);
