// The workloads' profile, for PGO and to tell which files are hot.
#pragma once

#include "program/factory.h"

// A profile fits only the optimisation level that it was taken at, so PGO always comes with this
// one.
#define PROFILE_LEVEL "3"

enum { MOST_HOT_FILES = 4 };

typedef struct {
    const char *name; // in a recipe
    double share;     // of all that the profile counts
} HotFile;

typedef struct {
    char *path; // NULL if there is no profile
    Hash hash;
    HotFile hot[MOST_HOT_FILES]; // the hottest first
    int hot_count;
} Profile;

// Takes the profile, or finds the one that `tuning` took before. A program that cannot give one
// gets a warning, and is tuned without.
bool profile_take(Factory *factory, Hash tuning, Profile *profile, Error *error);
void profile_release(Profile *profile);
