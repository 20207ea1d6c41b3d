// A project's sources as a patch would leave them. They live in memory until the user applies it.
#pragma once

#include "offload/change.h"

typedef struct {
    char *path, *text;
    int *origins; // for each line, its number in the user's file
    int line_count;
} Draft;

// Starts as {0}.
typedef struct {
    Draft *items;
    int count;
} Drafts;

void drafts_add(Drafts *drafts, const char *path, const char *text);
Drafts drafts_change(const Drafts *drafts, const Change *change);
void drafts_release(Drafts *drafts);
int draft_origin(const Draft *draft, int line);
// The same for the line of an offset.
int draft_origin_at(const Draft *draft, int offset);

// Adds a unified diff, with paths from `root`, as `patch -p1` and `git apply` take it.
bool drafts_diff(const Drafts *before, const Drafts *after, const char *root, const char *scratch,
                 Buffer *diff, Error *error);
// Writes nothing if the user has edited one of the files meanwhile.
bool drafts_apply(const Drafts *before, const Drafts *after, Error *error);
