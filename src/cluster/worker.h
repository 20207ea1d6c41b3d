// `honecc worker`: runs tasks for each tuning or training that listens at an address.
#pragma once

#include "util/error.h"

typedef struct {
    const char *host;
    int port, cores;
    const char *password; // its file; NULL for the default one
} WorkerOptions;

// Returns only with an error: a signal, a wrong password, or a machine that is unfit for the work.
bool worker_run(const WorkerOptions *options, Error *error);
