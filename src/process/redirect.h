// Keeps a run in a copy of the project's folder from the original, whose path may be compiled into
// the program: a call that names a file there is made by the supervisor instead, on the copy's
// file. Uses no heap.
#pragma once

#include "process/syscalls.h"

typedef struct {
    const char *original, *copy;
} Redirection;

// If the call names a file of the original, makes it and fills the response.
bool redirect_call(int watch, Stopped stopped, Redirection redirection,
                   struct seccomp_notif_resp *response);
