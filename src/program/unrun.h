// Leaves out of a tuning the sources of which the workloads run nothing.
//
// In a large program they are most of the build, and compiling them anew for each candidate would
// buy nothing.
#pragma once

#include "program/heat.h"

// Sets the factory's `unrun`, if there is a profile to tell by and enough to save. The sources of
// `earlier` stay in, so that no other program's recipe decides on them.
bool unrun_find(Factory *factory, const Profile profiles[FAMILY_COUNT], const Heat *heat,
                const Recipes *earlier, Error *error);

// Sets the factory's `kept_from_other`. Either compiler may be far slower than
// the other on some loop, and the workloads would not show that where they hardly go.
void unrun_keep_from_other(Factory *factory, const Profile *of_gcc);
