// The files in which the workloads spend their time: by sampling the baseline where that works,
// and else by what a profile has counted.
#pragma once

#include "measure/sampler.h"
#include "program/profile.h"

enum { MOST_HOT_FILES = 4 };

typedef struct {
    const char *name; // in a recipe
    double share;
} HotFile;

typedef struct {
    HotFile files[MOST_HOT_FILES]; // the hottest first
    int count;
    HotFile *all; // every file that is tuned, in no order; none if nothing is known
    int all_count;
    bool sampled; // and not counted
    Spots spots;  // the functions, if it is
} Heat;

bool heat_find(Factory *factory, const Profile profiles[FAMILY_COUNT], Heat *heat, Error *error);
void heat_release(Heat *heat);
