// Watches the files that the compiles read, so that an edit in the middle of a tuning is noticed:
// candidates would then be built from other code than the baseline.
#pragma once

#include "build/step.h"
#include "util/hash.h"

// Starts as {0}, but for `since`.
typedef struct {
    struct Source *files;
    int count;
    Index by_path;
    double since; // when the recording began: what is newer, the build may generate
    // Goes up when a file is found rewritten with the same content. It may have held another for a
    // while, so whatever was compiled meanwhile is not to be trusted.
    int generation;
} Sources;

// Adds each file that a dependency file, as `clang -MD` writes it, lists, and the step's compiler.
void sources_add_listed(Sources *sources, const Step *step, const char *dependency_file);

// Adds a file that no compile reads, such as a makefile, unless the build writes it.
void sources_add_other(Sources *sources, const char *folder, const char *name);

// Of the contents of those that are compiled, in whatever order they were added.
Hash sources_hash(const Sources *sources);

// Fails, naming a file, if the content of any has changed since it was added.
bool sources_check(Sources *sources, Error *error);

// Takes the generated files as they are now, after a build of the user's. One that two builds have
// written alike may change only in its numbers, as a time does; all else is an edit.
void sources_accept_generated(Sources *sources);

void sources_list_generated(const Sources *sources, Strings *paths);

// For after the user's own build has run once more. Fails if a file that it has not written again
// is newer than the recorded compile that read it.
bool sources_settle(Sources *sources, Error *error);

void sources_release(Sources *sources);

// Adds the path of each file.
void sources_list(const Sources *sources, Strings *paths);
