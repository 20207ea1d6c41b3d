// Reads what /proc says about processes. It uses no heap, so a supervisor may call it.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

typedef struct {
    char name[16];
    bool running; // on a core, or waiting for one
    pid_t parent;
    long threads;
    unsigned long long started; // clock ticks since boot; with the pid, it identifies a process
    unsigned long long children_ticks; // the CPU time of the children that it has reaped
    size_t memory;                     // resident bytes
} ProcessFacts;

bool procfs_facts(pid_t pid, ProcessFacts *facts);

// Returns the bytes written anywhere by the process and the children that it has reaped.
size_t procfs_written(pid_t pid);

typedef struct {
    size_t memory, written;
    size_t program_memory; // without shells and honecc-peak
    int running;           // processes in which some thread is running
    bool threaded;
} ProcessTotals;

typedef void ProcessVisitor(pid_t pid, void *argument);

// These four act on all descendants of the calling process. `visit` may be NULL.
ProcessTotals procfs_visit_descendants(ProcessVisitor *visit, void *argument);
ProcessTotals procfs_sum_descendants(void);
void procfs_signal_descendants(int signal_number);

// Opens each pipe that a descendant prints to and never closes it, so that no descendant dies when
// the pipe's reader ends.
void procfs_hold_pipes(void);
