// The files in which the workloads spend their time: by sampling the baseline where that works,
// and else by what a profile has counted.
#pragma once

#include "analysis/profile.h"
#include "workload/sampler.h"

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
    bool sampled;       // and not counted
    SymbolShares spots; // the functions, if it is
} HotFiles;

bool hot_files_find(Builder *builder, const Profile profiles[COMPILER_COUNT], HotFiles *hot_files,
                    Error *error);
void hot_files_release(HotFiles *hot_files);
