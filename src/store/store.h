// Keeps every trial and measurement of this project's tunings, in SQLite.
//
// Each write is one transaction, so a kill or a full disk loses at most the current trial. The
// caller keeps two threads from using one Store at once.
#pragma once

#include "stats/pairs.h"
#include "util/error.h"
#include "util/hash.h"

enum { STORE_VERSION = 1 };

typedef struct Store Store;

// Makes the store if there is none. A store of a newer version is refused and left as it is.
Store *store_open(const char *path, Error *error);
void store_close(Store *store);

// Opens the store's path again, after another file has taken its place.
bool store_reopen(Store *store, Error *error);

// Where the file system has no locks, a folder with this ending beside the store stands for one.
#define STORE_LOCK_ENDING ".lock"

// The writes between these two calls are one transaction, which is rolled back unless `stored` is
// true. Every store_begin needs its store_end, even if it fails. The pairs nest.
bool store_begin(Store *store, Error *error);
bool store_end(Store *store, bool stored, Error *error);

// These keep small lists that one command leaves for the next. An absent list adds nothing to
// `list`.
bool store_put_list(Store *store, const char *name, const Strings *list, Error *error);
bool store_get_list(Store *store, const char *name, Strings *list, Error *error);

// These keep lists of one text each. All texts are put, or none. Those whose names match the glob
// `pattern` are returned newest first.
bool store_put_texts(Store *store, const Strings *names, const Strings *texts, Error *error);
bool store_get_texts(Store *store, const char *pattern, int most, Strings *texts, Error *error);

// Trials belong to a tuning, which is the hash of all that their results depend on.
typedef struct {
    const char *point, *change; // as search/space.h prints them
    Hash binary;
    const char *state;
    int rejection;
    double gain, edge; // log gains: over the baseline, and over its opponent
    const char *workload_gains;
    bool won, slows;
    int incumbent_index; // its number among the incumbents, or 0
    double build_seconds;
} TrialRow;

// Adds the trial, or replaces the one with the same point.
bool store_put_trial(Store *store, Hash tuning, const TrialRow *row, Error *error);

// Keeps the pairs of runs of two binaries. `purpose` is "race" or "claim".
bool store_put_pairs(Store *store, Hash tuning, const char *purpose, const Hash binaries[2],
                     const Timings *timings, Error *error);

// Calls `take` for each trial of the tuning, oldest first. The row's texts last for that call.
bool store_each_trial(Store *store, Hash tuning, void (*take)(void *context, const TrialRow *row),
                      void *context, Error *error);

// A release without the guards has not marked its tunings.
bool store_mark_guarded(Store *store, Hash tuning, Error *error);

// Adds the points of the trials that became incumbents in unmarked tunings, newest first.
bool store_get_unguarded_winners(Store *store, int most, Strings *points, Error *error);
