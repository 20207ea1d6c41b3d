// Finds the files that one run has created, changed or deleted.
//
// The view's top layer is listed before and after the run. No layer holds what is written outside
// the project's folder, or in a folder that has no view. Those paths are learned from a watched
// run, and "tracked" in later ones, which must not be slowed by watching.
#pragma once

#include "util/hash.h"
#include "workload/view.h"

typedef enum { FILE_REGULAR, FILE_LINK, FILE_DELETED } FileKind;

typedef struct {
    char *name; // from the project's folder, or absolute; see view_file
    FileKind kind;
    Hash stamp; // changes whenever the file is written
    bool tracked;
} FileState;

// Starts as {0}.
typedef struct {
    FileState *items;
    int count;
    Index by_name;
} FileStates;

void file_states_add(FileStates *states, const FileState *state);
// Returns the index of the file with this name, or -1.
int file_states_find(const FileStates *states, const char *name);
void file_states_release(FileStates *states);

// Lists the files as they are just before a run.
void changes_begin(const View *view, const Strings *tracked, FileStates *before);

// Lists what differs after the run, except honecc's own files and those that the executable swaps
// in. `watch_log` is that of the run's job, or NULL.
void changes_find(const View *view, const Executable *executable, const FileStates *before,
                  const Strings *tracked, const char *watch_log, FileStates *changes);

// Returns whether the executable puts something of its own at this name, or at a folder above it.
bool changes_is_swapped(const View *view, const Executable *executable, const char *name);
