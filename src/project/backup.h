// Keeps files safe from one of the user's commands, such as `git clean -xfd`.
#pragma once

#include "util/text.h"

// Keeps a copy of each file in the folder `backup`.
bool backup_take(const char *backup, const Strings *paths, Error *error);

// Puts back each file that is gone, and removes the backup. Without one it does nothing.
bool backup_restore(const char *backup, Error *error);
