// Running other programs, which may be broken in any way.
//
// Each job runs under a supervisor: a process of ours that holds it to its limits, and kills all
// that it started when it ends, when we stop waiting, or when we die, even by SIGKILL.
#pragma once

#include "process/mounts.h"
#include "process/syscall_watch.h"
#include "util/error.h"
#include "util/text.h"

#include <sys/types.h>

// Zero means no limit. Memory and bytes count the job's descendants too.
typedef struct {
    double seconds;
    size_t memory, written;
    size_t printed; // to `output` alone
} ProcessLimits;

typedef struct {
    char *const *argv;
    const char *folder;         // NULL for ours
    const Strings *environment; // NAME=VALUE, laid over ours; may be NULL
    int output, errors;         // descriptors; 0 discards. Input is always empty
    ProcessLimits limits;
    bool interruptible;    // if it must be ended early, it first gets a Ctrl-C and time to tidy up
    bool unpinned;         // may use every core, whichever worker starts it
    const Mounts *mounts;  // its own view of the file system; may be NULL
    bool watched;          // report what it touches outside `folder`
    const char *watch_log; // a file for the paths that a watched job writes to; may be NULL
    const char *original;  // of which `folder` is a copy, and which it must not write; may be NULL
    bool redirects_reads;  // see Watch

    // An ordinary child instead, with no supervisor and no limits: it shares our input, terminal
    // and descriptors, and a 0 in `output` or `errors` means ours.
    bool attached;
} Job;

typedef enum { ENDED_EXIT, ENDED_SIGNAL, ENDED_TIME, ENDED_MEMORY, ENDED_OUTPUT_LIMIT } Ending;

typedef struct {
    Ending ending;
    int status; // as a shell gives it: 128 + N after signal N, 127 if it could not be run
    double wall, cpu;
    size_t memory, written;
    int looks,
        running;   // how often the supervisor looked, and the running processes that it saw in all
    bool threaded; // it saw one with several threads
    SideEffects side_effects;
} Outcome;

typedef struct {
    pid_t supervisor;
    int line;
} Process;

bool process_start(const Job *job, Process *process, Error *error);

// Waits for the job. How it ended is an outcome; only a failure of ours, a signal or the deadline
// (see util/cancel.h) is an error. Either way nothing of the job is left running.
bool process_finish(Process *process, Outcome *outcome, Error *error);
// Whether process_finish would return at once.
bool process_has_ended(const Process *process);
// Kills the job instead, whatever it is doing.
void process_abandon(Process *process);
bool process_run(const Job *job, Outcome *outcome, Error *error);

// Each later supervisor holds `descriptor` open until nothing of its job is left; -1 for none.
void process_lend(int descriptor);

// Runs the job, and adds both its output and its errors to `printed`.
bool process_capture(const Job *job, Outcome *outcome, Buffer *printed, Error *error);

// The output of a tool that is expected to succeed.
bool process_ask(char *const *argv, Buffer *answer, Error *error);

// Adds the last lines of what a failed job printed to an error, as its evidence.
void process_quote(const Buffer *printed, Error *error);

// The argv that has a shell run `command`; valid in the enclosing block.
#define SHELL(command) ((char *const[]){"/bin/sh", "-c", (char *)(command), NULL})
