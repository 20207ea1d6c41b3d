// The child's side of process.h. Nothing else includes this.
#pragma once

#include "base/process.h"

typedef struct {
    Outcome outcome;
    const char *failure; // a literal, so valid in the parent too: what could not be done
    int code;            // its errno
} KeeperReport;

// In a new child: runs the job, and sends one report down `line`. When the other end of `line`
// closes, for whatever reason, the job is killed.
_Noreturn void keeper_run(const Job *job, int line, int lent);

// In a new child: turns into the job's program.
_Noreturn void keeper_become(const Job *job);

void keeper_read_status(int status, Outcome *outcome);
