// Finds the hot functions, and the loops and calls that run in them.
//
// Inlining decides which functions exist at all, so the program is first built as it is likely to
// win, with PGO and LTO. In that build, each function that does much work in one call gets a
// partition of its own (compile/partition.h). The functions that sampling then finds hot keep their
// partitions for the rest of the tuning.
#pragma once

#include "analysis/gcc_functions.h"

// Starts as {0}, which offers no decisions below the file.
typedef struct {
    bool whole;                          // the program's modules can be joined, for lto=whole
    HotFunction hot[MOST_HOT_FUNCTIONS]; // under clang; their names point into `sites`
    int count;
    GccFunctions of_gcc;
    Strings symbols; // of clang's hot functions and then GCC's, in the built program
    Sites sites;     // of the build in which the hot functions have their partitions
    double work;     // of the whole program, by the profile
    double link_seconds[COMPILER_COUNT]; // of the build that was sampled; or 0
} HotFunctions;

// Returns the hot function at this index of `symbols`.
const HotFunction *hot_function_at(const HotFunctions *hot_functions, int index);

// Returns the hot functions under one compiler.
const HotFunction *hot_functions_of(const HotFunctions *hot_functions, CompilerKind compiler_kind,
                                    int *count);

// Sets only `whole`, by what the toolchain and the build allow.
void hot_functions_init(HotFunctions *hot_functions, const Builder *builder);

// Finds the hot functions, and clears `whole` if joining the modules fails. A resumed `tuning` gets
// the same hot functions as before.
bool hot_functions_find(Builder *builder, const Profile profiles[COMPILER_COUNT],
                        const HotFiles *hot_files, Hash tuning, HotFunctions *hot_functions,
                        Error *error);

// Makes the recipe that compiles the hot functions apart, with clang's `profile`. The caller
// releases it.
void hot_functions_recipe(const HotFunctions *hot_functions, const Builder *builder,
                          const Profile *profile, Recipe *recipe);

void hot_functions_release(HotFunctions *hot_functions);
