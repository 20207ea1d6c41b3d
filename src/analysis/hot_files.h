// Finds the files in which the workloads spend their time. It uses samples of the baseline where
// there are any, and otherwise uses the counts of a profile.
#pragma once

#include "analysis/profile.h"
#include "workload/sampler.h"

enum { MOST_HOT_FILES = 4 };

typedef struct {
    const char *name; // as a recipe spells it
    double share;
} HotFile;

typedef struct {
    HotFile files[MOST_HOT_FILES]; // the hottest first
    int count;
    HotFile *all; // every file that is tuned, in no order; none if nothing is known
    int all_count;
    bool sampled;       // the shares come from samples, not from counts
    SymbolShares spots; // the sampled functions
} HotFiles;

bool hot_files_find(Builder *builder, const Samples *samples,
                    const Profile profiles[COMPILER_COUNT], HotFiles *hot_files, Error *error);
void hot_files_release(HotFiles *hot_files);
