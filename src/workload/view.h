// Gives a run its own view of the project's folder. The candidate's files stand in place of the
// built ones, and what the run writes reaches neither the project nor another run.
#pragma once

#include "process/process.h"

// Set to "copy" to do without mounts, even where they work.
#define VIEWS_VARIABLE "HONECC_VIEWS"

typedef enum {
    VIEW_MOUNTED,  // an overlay at the folder's own path
    VIEW_COPIED,   // a copy in scratch; paths into the folder are redirected there
    VIEW_IN_PLACE, // none at all: the folder itself, with nothing swapped
} ViewKind;

// What runs on one side of a pair. Starts as {0}: the project as it is.
typedef struct {
    Overlay *overlays;
    int overlay_count;
    Strings environment;
    bool writes_profile;
    const char *command; // instead of the workload's, or NULL
} Executable;

// Has runs find the file `with` at `path`. Both texts are copied.
void executable_add_overlay(Executable *executable, const char *path, const char *with);
void executable_release(Executable *executable);

typedef struct {
    ViewKind kind;
    const char *root;
    char *scratch;
    bool shares_network;  // a server and its client do not get a network of their own
    bool durable;         // see Mounts
    bool redirects_reads; // a copy's workload writes by the original's path, and may read that back
} View;

// Returns whether this machine can mount an overlay on `root`, with its writes going to `scratch`.
bool view_can_mount(const char *root, const char *scratch);

// Forgets all that earlier runs wrote, and puts the executable's files in place.
bool view_reset(const View *view, const Executable *executable, Error *error);

// Starts a shell command in the view. `model` gives the command's streams and limits.
bool view_start(const View *view, const Executable *executable, const char *command,
                const Job *model, Process *process, Error *error);

// Returns the path of `name` in the folder that takes the view's writes, with no link followed.
char *view_file(const View *view, const char *name);

// Returns where a file that a run has written at `name` is found afterwards.
char *view_written_path(const View *view, const char *name);
