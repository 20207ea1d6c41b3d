// Finds the hot functions of GCC's build with PGO and LTO, for link/gcc_partitions.h.
#pragma once

#include "analysis/hot_files.h"
#include "analysis/hot_function.h"

// Starts as {0}.
typedef struct {
    HotFunction hot[MOST_HOT_FUNCTIONS]; // their names point into `symbols` and the recording
    int count;
    Strings symbols;
} GccFunctions;

// Whether the toolchain and the build allow decisions on functions, and sampling can find them.
bool gcc_functions_possible(const Builder *builder, const HotFiles *hot_files);

// Builds with PGO and LTO, and with `split` in partitions. That is GCC's first preset, so the
// search finds its steps in the cache.
bool gcc_functions_build(Builder *builder, const Profile *profile, bool split, Built *built,
                         Error *error);

// Samples the build in partitions. A resumed `tuning` gets the same hot functions as before.
bool gcc_functions_find(Builder *builder, const Built *built, Hash tuning, GccFunctions *functions,
                        Error *error);
