// Keeps what the latest build of each source and linked file has applied and missed, for `honecc
// status` and `verify`.
//
// Each entry is a small file in the user's cache, so that a build writes nothing into the project,
// and parallel compiles need no lock.
#pragma once

#include "util/hash.h"

typedef struct {
    char *name; // in the recipe
    bool is_link;
    Hash recipe;    // see recipe_hash
    char *built_as; // the name that the file has now
    char *changes;  // of its flags, or ""
    char *miss;     // a cause, then lines of remedy; "" if the recipe was applied in full
    double time;    // of the entry, in seconds since 1970
} StatusEntry;

// Returns the folder of the entries for a recipe's folder, or NULL if there is no cache. The caller
// frees it.
char *status_folder(const char *recipe_folder);

// A failure is ignored. `folder` may be NULL.
void status_write(const char *folder, const StatusEntry *entry);

// Returns false if there is no such entry. Otherwise the caller releases it.
bool status_read(const char *folder, const char *name, bool is_link, StatusEntry *entry);
void status_entry_release(StatusEntry *entry);
