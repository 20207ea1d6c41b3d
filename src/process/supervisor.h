// The supervisor of a job, which runs in a child of honecc's. Only process.c includes this.
#pragma once

#include "process/job.h"

typedef struct {
    Outcome outcome;
    const char *failure; // what could not be done; a literal, so valid in the parent too
    int code;            // its errno
} SupervisorReport;

// Runs the job, and sends one report on `socket`. When the other end of `socket` closes, for
// whatever reason, the job is killed. It is called in a new child.
_Noreturn void supervisor_run(const Job *job, int socket, int lent);

// Replaces the calling process, a new child, with the job's program.
_Noreturn void supervisor_exec(const Job *job);

// Puts a status from waitpid() into the outcome.
void supervisor_read_status(int status, Outcome *outcome);
