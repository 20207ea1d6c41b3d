// Makes a runnable candidate from a recipe.
//
// It replays the recorded steps where that has been proved to give the user's build byte for byte.
// Where not, it runs the user's own build for each candidate, which is slower and takes one worker.
#pragma once

#include "build/replay.h"
#include "project/baseline.h"
#include "search/subject.h"
#include "toolchain/probe.h"

// The sources that recipes leave out; see analysis/unexecuted.h. Starts as {0}.
typedef struct {
    Index names; // by their hashes
    int count;
    double share; // of the build's work
} Unexecuted;

typedef struct {
    Baseline *baseline;
    CompilerKind own;                     // of the build's compiler
    bool offers[COMPILER_COUNT];          // the compilers that candidates may use
    Toolchain toolchains[COMPILER_COUNT]; // of the compilers on offer
    Recipe blank;                         // names all that may be tuned, and decides nothing
    Unexecuted unexecuted;
    Index kept_from_other; // by their hashes, the sources that only the user's compiler gets
    const Node *sample;    // a typical compile
    bool mixed_levels;     // not all compiles have the sample's optimisation level
    bool all_ran;          // the workloads run every function
    Hash part_functions[MOST_PARTS]; // the checksum of each part of a Built that clang compiles
    bool replays;
    Replay replay;
    int workers;
    Executable **executables;
    int executable_count;
    Exclusions exclusions;  // of all candidates
    char *first_difference; // why the first such candidate was another program, or NULL
    char *first_failure;    // of a build, outside the replay
    Buffer last_failure;    // what the user's build has printed when it failed under a recipe
    pthread_mutex_t lock;
} Builder;

bool builder_open(Builder *builder, Baseline *baseline, Error *error);

// Opens a builder that only makes recipes. They name all that the build compiles, whether or not a
// workload runs it.
bool builder_list_sources(Builder *builder, Baseline *baseline, Error *error);
void builder_close(Builder *builder);

// Returns the baseline's object for a compile that may be tuned, or NULL.
const char *builder_object(Builder *builder, int index);

// Makes a recipe that decides on nothing but the compiler, for the caller to fill and release.
void builder_empty_recipe(const Builder *builder, CompilerKind compiler_kind, Recipe *recipe);

// Builds on the calling worker. `built->runnable` is an Executable. One that is not the same
// program as the baseline (see baseline_compare) has failed. `stale`, which may be NULL, is set if
// the profile does not fit some function.
bool builder_build(Builder *builder, const Recipe *recipe, Built *built, bool *stale, Error *error);

// The same for a builder that replays, adding the sites of what is split to `listing`. With `built`
// NULL it stops there.
bool builder_list_sites(Builder *builder, const Recipe *recipe, Buffer *listing, Built *built,
                        Error *error);

// For a builder that replays: fills the cache with the recipe's compiles, for another worker that
// is building it.
bool builder_help_compile(Builder *builder, const Recipe *recipe, Error *error);

// Builds a program that writes a profile to `counts`.
bool builder_instrument(Builder *builder, const Recipe *recipe, const char *counts, Built *built,
                        Error *error);

// Builds a program that counts its optimised code, for a builder that replays. The recipe has
// `lto=whole`.
bool builder_add_late_counters(Builder *builder, const Recipe *recipe, LateCounters counters,
                               Built *built, Error *error);

// Runs the user's own build under the recipe, which it first writes to a folder in scratch, and
// gives the recipe its exclusions. It counts as failed if the launcher had to do without the recipe
// anywhere.
bool builder_full_build(Builder *builder, Recipe *recipe, Built *built, Error *error);

// Adds a confirmed recipe to the user's recipe folder, and leaves the tree built with that folder.
// `replaced` is as in a RecipeAddition.
bool builder_publish(Builder *builder, const Recipe *recipe, const Recipe *replaced, Error *error);

// Fails if a file that the build reads has been edited. It is for after a command of the user's,
// which may have generated some of them anew.
bool builder_check_edits(Builder *builder, Error *error);

char *builder_staged_recipe(const Builder *builder);

// Returns the cause of the first build that has failed, or NULL.
const char *builder_first_failure(const Builder *builder);
void builder_note_failure(Builder *builder, const char *cause);

// Returns the baseline's build time, measured as `seconds` in a Built is.
double builder_usual_seconds(const Builder *builder);

// Returns the seconds that the user's build will take for a candidate like this one.
double builder_full_build_seconds(const Builder *builder, const Built *built);
