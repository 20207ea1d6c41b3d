// Runs other programs, which may be broken in any way.
//
// Each job runs under a supervisor: a process of ours that holds the job to its limits. It kills
// all that the job has started when the job ends, when we stop waiting, or when we die, even by
// SIGKILL.
#pragma once

#include "process/job.h"
#include "util/error.h"
#include "util/text.h"

#include <sys/types.h>

typedef struct {
    pid_t supervisor;
    int socket; // the supervisor reports on it, and kills the job when it closes
} Process;

bool process_start(const Job *job, Process *process, Error *error);

// Waits for the job. How it ended is an outcome; only a failure of ours, a signal or the deadline
// (see util/cancel.h) is an error. Either way nothing of the job is left running.
bool process_finish(Process *process, Outcome *outcome, Error *error);
// Returns whether process_finish would return at once.
bool process_has_ended(const Process *process);
// Kills the job instead of waiting for it.
void process_abandon(Process *process);

// Starts the job and waits for it.
bool process_run(const Job *job, Outcome *outcome, Error *error);

// Each later supervisor holds `descriptor` open until nothing of its job is left; -1 for none.
void process_hold_descriptor(int descriptor);

// Runs the job, and adds both its output and its errors to `printed`.
bool process_capture(const Job *job, Outcome *outcome, Buffer *printed, Error *error);

// Runs a tool that is expected to succeed, and adds its standard output to `answer`.
bool process_output(char *const *argv, Buffer *answer, Error *error);

// Adds the last lines of what a failed job printed to an error, as its evidence.
void process_quote(const Buffer *printed, Error *error);

// Expands to the argv that has a shell run `command`. It is valid in the enclosing block.
#define SHELL(command) ((char *const[]){"/bin/sh", "-c", (char *)(command), NULL})
