// Where past tunings are kept: the user's store under $XDG_DATA_HOME/honecc, the starting store
// that comes with honecc, and the files that a team passes round.
#pragma once

#include "experience/record.h"

// "off" is as --no-experience. "own" leaves out the starting store.
#define EXPERIENCE_VARIABLE "HONECC_EXPERIENCE"

enum { EXPERIENCE_VERSION = 1, MOST_PAST_TUNINGS = 10000 };

// Adds those that bear on this goal and compiler. The goals that want speed bear on each other.
bool experience_load(Goal goal, CompilerKind compiler_kind, PastTunings *past_tunings,
                     Error *error);
// Keeps all or none. Each replaces any of the same id.
bool experience_add(const PastTunings *past_tunings, Error *error);

// Both concern the user's store alone, and give the number of precedents.
bool experience_export(const char *path, int *count, Error *error);
bool experience_import(const char *path, int *count, Error *error);
