// Sees what a job touches that two copies of it would share, or that its view handles badly.
//
// The kernel pauses each such call and tells the supervisor (seccomp user notification), which
// takes a note and lets it go on, or redirects it (redirect.h). Unlike a preloaded library this
// sees static programs too. It is no sandbox. Uses no heap.
#pragma once

#include <stdbool.h>

typedef struct {
    bool known;          // false where the kernel lets us watch nothing
    bool inside;         // it wrote within its folder
    bool redirected;     // it did so by the path of the original
    bool renames_folder; // within its folder
    bool syncs;          // it waits for what it has written to reach the disk
    char outside[200];   // the first thing that it touched elsewhere, or ""
} SideEffects;

typedef struct {
    const char *folder;
    const char *original; // of which that folder is a copy, or NULL
    bool observes;        // else it only redirects
    bool redirects_reads; // from the start, and not only after the first write that was redirected
    int log;              // takes each absolute path that is written to, and a NUL; or -1
} SyscallWatch;

// In the child that is to be watched: sends the supervisor a descriptor to poll down a socket.
void watch_begin(const SyscallWatch *watch, int socket);

// In the supervisor: that descriptor, or -1.
int watch_receive(int socket);

// Takes one waiting call from that descriptor, and answers it.
void watch_answer(int listener, const SyscallWatch *watch, SideEffects *side_effects);
