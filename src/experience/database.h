// Reads and writes past tunings. They come from the user's store under $XDG_DATA_HOME/honecc, from
// the starting store that comes with honecc, and from files that a team exchanges.
#pragma once

#include "experience/record.h"

// The value "off" acts like --no-experience, and "own" leaves out the starting store.
#define EXPERIENCE_VARIABLE "HONECC_EXPERIENCE"

enum { EXPERIENCE_VERSION = 1, MOST_PAST_TUNINGS = 10000 };

// Adds the past tunings for this goal and compiler. The goals of one class share their tunings.
bool experience_load(const Goal *goal, CompilerKind compiler_kind, PastTunings *tunings,
                     Error *error);
// Stores all of the tunings or none. Each replaces any stored tuning with the same id.
bool experience_add(const PastTunings *tunings, Error *error);

// Both use only the user's store, and set `count` to the number of tunings.
bool experience_export(const char *path, int *count, Error *error);
bool experience_import(const char *path, int *count, Error *error);
