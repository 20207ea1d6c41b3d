// Keeps a run in a copy of the project's folder away from the original, whose path may be compiled
// into the program. The supervisor makes each call that names a file there itself, on the copy's
// file. It uses no heap.
#pragma once

#include "process/syscalls.h"

typedef struct {
    const char *original, *copy;
} Redirection;

// If the call names a file of the original, makes the call, fills the response and returns true.
bool redirect_call(int listener, StoppedCall stopped, Redirection redirection,
                   struct seccomp_notif_resp *response);
