// Finds the hot functions, and the loops and calls that run in them.
//
// Inlining decides which functions exist at all, so the program is first built as it is likely to
// win, with PGO and LTO. In that build, each function that does much work in one call gets a
// partition of its own (compile/partition.h). The functions that sampling then finds hot keep their
// partitions for the rest of the tuning.
#pragma once

#include "analysis/hot_files.h"

enum { MOST_HOT_FUNCTIONS = MOST_PARTS };

typedef struct {
    Function function; // its names point into `sites`
    double share;      // of the time
    double bulk;       // its partition's share of all instructions
} HotFunction;

// Starts as {0}, which offers no decisions below the file.
typedef struct {
    bool whole; // the program's modules can be joined, for lto=whole
    HotFunction hot[MOST_HOT_FUNCTIONS];
    int count;
    Strings symbols; // of the hot functions, in the built program
    Sites sites;     // of the build in which the hot functions have their partitions
    double work;     // of the whole program, by the profile
} HotFunctions;

// Sets only `whole`, by what the toolchain and the build allow.
void hot_functions_init(HotFunctions *hot_functions, const Builder *builder);

// Finds the hot functions, and clears `whole` if joining the modules fails. A resumed `tuning` gets
// the same hot functions as before.
bool hot_functions_find(Builder *builder, const Profile profiles[COMPILER_COUNT],
                        const HotFiles *hot_files, Hash tuning, HotFunctions *hot_functions,
                        Error *error);
void hot_functions_release(HotFunctions *hot_functions);
