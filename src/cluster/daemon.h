// Runs a cluster's tasks on a worker.
//
// The engine starts a new process for each task, but a race needs a recorded build, a calibrated
// workload and a cache of objects. That state lives in a daemon, one for each core in use, which
// stays until another bundle comes or no task has come for five minutes. The task's own process
// only passes its envelope to the daemon.
#pragma once

#include "util/text.h"

// These name a private folder for the daemons, and the `honecc` that tasks should run. Whoever sets
// the first must also end the daemons, and read their log in that folder.
#define DAEMONS_VARIABLE "HONECC_STATIONS"
#define LAUNCHER_VARIABLE "HONECC_LAUNCHER"

// The daemons' folder holds a log of lines for the user, and the reason why this machine is unfit.
#define DAEMON_LOG_FILE "news"
#define REFUSAL_FILE "refusal"

// A kind of work. The machine is unfit if `open` fails, or if `serve` fails with anything but
// ERROR_USAGE.
typedef struct {
    const char *name;
    // The process has entered the bundle (cluster/bundle.h). The manifest outlives the result.
    void *(*open)(const Strings *manifest, Error *error);
    bool (*serve)(void *self, const Buffer *task, Buffer *answer, Error *error);
    void (*close)(void *self);
} JobKind;

// Runs one task, whose bundle is in the working folder. `kinds` ends with an entry that has no
// name.
bool daemon_run_job(const JobKind *kinds, const char *task, const char *result, Error *error);
