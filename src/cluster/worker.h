// Lends this machine to whatever tuning or training listens at an address, one after another.
#pragma once

#include "util/error.h"

typedef struct {
    const char *host;
    int port, cores;
    const char *password; // its file; NULL for the usual one
} WorkerOptions;

// Ends only with an error: a signal, a wrong password, or that this machine is unfit for the work.
bool worker_run(const WorkerOptions *loan, Error *error);
