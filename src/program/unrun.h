// Leaves out of a tuning the sources of which the workloads run nothing.
//
// In a large program they are most of the build, and compiling them anew for each candidate would
// buy nothing. PGO would also take them for cold, and slow whatever else the program is used for.
#pragma once

#include "program/heat.h"

// Sets the factory's `unrun`, if there is a profile to tell by and enough to save. The sources of
// `earlier`, which may be NULL, stay in.
bool unrun_find(Factory *factory, const Profile profiles[FAMILY_COUNT], const Heat *heat,
                const Recipe *earlier, Error *error);
