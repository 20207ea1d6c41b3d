// Sees what a job touches that two copies of it would share.
//
// The kernel pauses each call that writes to a path or opens a network socket, and tells the
// keeper (seccomp user notification), which takes a note and lets it go on. Unlike a preloaded
// library this sees static programs too. It observes; it is no sandbox. Uses no heap.
#pragma once

#include <stdbool.h>

typedef struct {
    bool known;        // false where the kernel lets us watch nothing
    bool inside;       // it wrote within its folder
    char outside[200]; // the first thing that it touched elsewhere, or ""
} Contact;

// Watches the calling process's future children. Gives a descriptor to poll, or -1.
int watch_begin(Contact *contact);

// Takes one waiting call, notes it, and lets it go on. Unless `log` is -1, the absolute path that
// the call writes to is added to that file, with a NUL after it.
void watch_answer(int watch, const char *folder, int log, Contact *contact);
