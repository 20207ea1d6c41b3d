// Sums up the launcher's entries (launcher/status.h) for the files that a recipe lists.
#pragma once

#include "launcher/status.h"
#include "recipe/recipe.h"

typedef enum {
    FILE_APPLIED,
    FILE_MISSED,
    FILE_OUTDATED, // its latest build was under another recipe
    FILE_UNBUILT,  // no optimised build has taken it through the launcher
} TunedState;

typedef struct {
    const RecipeFile *file;
    bool is_link;
    TunedState state;
    StatusEntry entry; // {0} for FILE_UNBUILT
} FileStatus;

// It points into the recipes. Starts as {0}.
typedef struct {
    FileStatus *items;
    int count;
} BuildStatus;

// Adds the recipe's files that are not there yet. An entry of any of `all` counts as current.
void build_status_add(BuildStatus *status, const char *folder, const Recipe *recipe,
                      const Recipes *all);
void build_status_release(BuildStatus *status);

// Returns what has gone wrong for the file or is new about it, in one line; or NULL. The caller
// frees it.
char *file_status_describe(const FileStatus *file);
