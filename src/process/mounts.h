// Gives a process a private view of a folder, at the folder's own path, in a mount namespace.
//
// The folder becomes the lower layer of an overlay, so that writes land in scratch; then single
// files or folders are laid over it. That needs Linux 5.13 and, except for root, user namespaces.
#pragma once

#include <stdbool.h>

// A profiled run swaps in the folder for its counters, besides its programs.
enum { MOST_ARTIFACTS = 256, MOST_OVERLAYS = MOST_ARTIFACTS + 1 };

typedef struct {
    char *path; // where a run looks
    char *with; // what it finds there
} Overlay;

typedef struct {
    const char *folder;
    const char *scratch; // holds the empty folders `upper` and `work`
    const Overlay *overlays;
    int overlay_count;
    bool durable; // fsync() waits for the disk, and so does the end of each run
} Mounts;

// Gives the calling process, which must have one thread, a namespace of a `kind` such as
// CLONE_NEWNET. `as_user` is set if that took a user namespace, in which it then has every
// capability. Sets errno.
bool namespace_enter(int kind, bool *as_user);

// Does the same for a mount namespace, whose mounts no other process sees.
bool mounts_unshare(bool *as_user);

// Gives the calling process a mount namespace that holds the view. Uses no heap. Sets errno.
bool mounts_enter(const Mounts *mounts);
