// Bind-mounts files at paths where this machine has other files or none. The mounts are in a
// namespace of the calling process, so no other process sees them. No privilege is needed where
// user namespaces are allowed.
#pragma once

#include "util/text.h"

// Mounts PLACE/tree/PATH over each of the absolute `paths`, and changes to `folder`, which need not
// exist. The process must have one thread.
bool bind_mounts_enter(const char *place, const Strings *paths, const char *folder, Error *error);
