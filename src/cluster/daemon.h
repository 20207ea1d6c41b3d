// A worker's end of a cluster.
//
// The engine starts a new process for each task, but a race needs a recorded build, a studied
// workload and a cache of objects. So those live in a daemon: a process that stays behind, one for
// each core in use, until another bundle comes or nothing has come for five minutes. A task only
// hands its envelope over.
#pragma once

#include "util/text.h"

// A private folder for the stations, and the `honecc` that tasks should run. Whoever sets the first
// also ends the stations, and heeds the news there.
#define DAEMONS_VARIABLE "HONECC_STATIONS"
#define LAUNCHER_VARIABLE "HONECC_LAUNCHER"

// In that folder: a line for each thing that a person may care for, and why this machine is unfit.
#define NEWS_FILE "news"
#define REFUSAL_FILE "refusal"

// A kind of work. If it cannot be opened, or fails at a task for another cause than ERROR_USAGE,
// the machine is unfit.
typedef struct {
    const char *name;
    // The process is in the bundle (cluster/bundle.h), and the brief outlasts what this gives.
    void *(*open)(const Strings *manifest, Error *error);
    bool (*serve)(void *self, const Buffer *task, Buffer *answer, Error *error);
    void (*close)(void *self);
} JobKind;

// Does one task, whose bundle is in the working folder. `trades` ends in one without a name.
bool daemon_run_job(const JobKind *trades, const char *task, const char *result, Error *error);
