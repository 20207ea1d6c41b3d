// Watches the files that the compiles read, so that an edit in the middle of a tuning is noticed:
// candidates would then be built from other code than the baseline.
#pragma once

#include "base/hash.h"

// Starts as {0}.
typedef struct {
    struct Source *files;
    int count;
    Index by_path;
} Sources;

void sources_add(Sources *sources, const char *folder, const char *name);

// Adds each file that a dependency file, as `clang -MD` writes it, lists.
void sources_add_listed(Sources *sources, const char *folder, const char *dependency_file);

// Of all their contents, in whatever order they were added.
Hash sources_hash(const Sources *sources);

// Fails, naming a file, if the content of any has changed since it was added.
bool sources_check(const Sources *sources, Error *error);
// Takes the files as they are now: the user's build may have generated some anew.
void sources_accept(Sources *sources);
void sources_release(Sources *sources);

// Adds the path of each file.
void sources_list(const Sources *sources, Strings *paths);
