// A project's working files, which lie outside its folder, where no build or clean can meet them.
//
// They also say what is to be tidied up in the project. A process of its own does that if honecc is
// killed, even by SIGKILL, and holds a lock until it is done.
#pragma once

#include "build/outputs.h"

#include <sys/types.h>

typedef struct {
    char *folder;
    char *backup; // see backup.h
    pid_t cleaner;
    int lock;
    int alive, busy; // the cleaner sees these close with honecc, and with the last of its jobs
} Scratch;

// The caller must have the project to itself, and only one thread. All the process's temporary
// folders then lie in it.
bool scratch_open(Scratch *scratch, const char *root, Error *error);
void scratch_close(Scratch *scratch);

// From now on the tree holds a trial, which is to be discarded; with NULL, no longer.
bool scratch_note_trial(const Scratch *scratch, const Outputs *outputs, Error *error);
