// Describes a program to run, and how it has ended. process.h runs it.
#pragma once

#include "process/mounts.h"
#include "process/syscall_watch.h"
#include "process/turns.h"
#include "util/text.h"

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
    bool interruptible; // if it must be ended early, it first gets a Ctrl-C and time to clean up
    bool terminates_leftovers; // what outlives its first process gets SIGTERM before it is killed
    bool has_own_network;      // so a watch does not count its sockets as shared
    bool unpinned;             // may use every core, whichever worker starts it
    Turn turn;                 // it is paused outside its turns
    const Mounts *mounts;      // its own view of the file system; may be NULL
    bool watched;              // report what it touches outside `folder`
    const char *watch_log;     // a file for the paths that a watched job writes to; may be NULL
    const char *original; // `folder` is a copy of this one, which must not be written; may be NULL
    bool redirects_reads; // see SyscallWatch

    bool reports_peak; // `argv` starts with honecc-peak (bin/peak.c), so the outcome has a `peak`
    bool polled_often; // for a run that is not timed; a sum over its processes then misses less

    // An attached job is an ordinary child, with no supervisor and no limits. It shares our input,
    // terminal and descriptors, and a 0 in `output` or `errors` means ours.
    bool attached;
} Job;

typedef enum { ENDED_EXIT, ENDED_SIGNAL, ENDED_TIME, ENDED_MEMORY, ENDED_OUTPUT_LIMIT } Ending;

typedef struct {
    Ending ending;
    int status;    // as a shell gives it: 128 + N after signal N, 127 if it could not be run
    double wall;   // without the pauses between its turns
    double cpu;    // of all its threads
    double kernel; // the part of `cpu` that the kernel took
    long page_faults;
    size_t memory, written; // `memory` is for limits, and is at least honecc's own
    // The most resident bytes: the exact peak of the largest process, or the sum over all processes
    // at a poll if that is more. The sum leaves out shells.
    size_t peak;
    int polls;      // how often the supervisor has looked at the job
    int running;    // the running processes that it has seen, summed over all polls
    int idle_polls; // those in which no thread was running
    bool threaded;  // it has seen a process with several threads
    SideEffects side_effects;
} Outcome;
