// Takes the workloads' profile for PGO, one for each compiler, and reads its counts.
#pragma once

#include "project/builder.h"
#include "workload/sampler.h"

// A profile fits only the optimisation level that it was taken at, so PGO always comes with this
// one.
#define PROFILE_LEVEL "3"

// Takes the profile of each compiler on offer, or finds the one that `tuning` took before. A
// program that cannot give one gets a warning, and is tuned without.
bool profile_take(Builder *builder, Hash tuning, Profile profiles[COMPILER_COUNT], Error *error);

// Removes the profiles that `tuning` has taken, so that the next ones are new.
void profile_forget(const Builder *builder, Hash tuning);

// Runs the workloads on a build that clang has instrumented, and writes to `path` the counts of the
// functions that ran. If there are none, it writes nothing, and `obstacle` says why.
bool profile_collect_sparse(const Builder *builder, Built built, const char *path,
                            const char **obstacle, Error *error);

// Adds the decisions under which a profile is taken: PROFILE_LEVEL, and rounding if that is
// allowed. If there is a profile, it also turns PGO on.
void profile_use(const Builder *builder, const Profile *profile, Recipe *recipe);

// Whether a profile shows that the workloads run every function.
bool profile_covers_all(const Builder *builder, const Profile profiles[COMPILER_COUNT],
                        bool *covers, Error *error);

// Adds each function of clang's profile, with the sum of its counts as its share. A static function
// is added under the base name of its source.
bool profile_count_functions(const Builder *builder, const Profile *profile, SymbolShares *spots,
                             Error *error);

// Whether the profiles are taken under `local-binding=all`, which a build that uses one then needs.
bool profile_binds_locally(const Builder *builder);
