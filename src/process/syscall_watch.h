// Finds what a job touches that two copies of it would share, or that its view handles badly.
//
// The kernel pauses each such call and tells the supervisor (seccomp user notification), which
// records the call and lets it go on, or redirects it (redirect.h). Unlike a preloaded library,
// this works for static programs too. It is not a sandbox. It uses no heap.
#pragma once

#include "process/temporary_files.h"

typedef struct {
    bool known;                     // false where the kernel lets us watch nothing
    bool inside;                    // the job wrote within its folder
    bool redirected;                // the job wrote by the path of the original folder
    bool renames_folder;            // the job renamed a folder within its own
    bool syncs;                     // the job waited for its writes to reach the disk
    char outside[200];              // the first thing that the job touched elsewhere, or ""
    TemporaryFiles temporary_files; // these do not count as touched
} SideEffects;

typedef struct {
    const char *folder;
    const char *original; // `folder` is a copy of this one; or NULL
    bool has_own_network;
    bool observes;        // if false, the watch only redirects
    bool redirects_reads; // from the start, and not only after the first write that was redirected
    int log;              // takes each absolute path that is written to, and a NUL; or -1
} SyscallWatch;

// Starts watching the calling process, and sends the supervisor a descriptor to poll on `socket`.
void watch_begin(const SyscallWatch *watch, int socket);

// Receives that descriptor in the supervisor. Returns -1 if there is none.
int watch_receive(int socket);

// Takes one waiting call from that descriptor, and answers it.
void watch_answer(int listener, const SyscallWatch *watch, SideEffects *side_effects);
