// The child's side of process.h. Nothing else includes this.
#pragma once

#include "process/process.h"

typedef struct {
    Outcome outcome;
    const char *failure; // a literal, so valid in the parent too: what could not be done
    int code;            // its errno
} SupervisorReport;

// In a new child: runs the job, and sends one report down `line`. When the other end of `line`
// closes, for whatever reason, the job is killed.
_Noreturn void supervisor_run(const Job *job, int line, int lent);

// In a new child: turns into the job's program.
_Noreturn void supervisor_become(const Job *job);

void supervisor_read_status(int status, Outcome *outcome);
