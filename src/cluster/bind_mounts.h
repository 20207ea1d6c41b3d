// Shows one process files at paths where this machine has other files or none, in a mount
// namespace. Nothing changes for any other process, and no privilege is needed where user
// namespaces are allowed.
#pragma once

#include "util/text.h"

// Lays PLACE/tree/PATH over each of the absolute `paths`, and goes to `folder`, which need not
// exist. The process must have one thread.
bool bind_mounts_enter(const char *place, const Strings *paths, const char *folder, Error *error);
