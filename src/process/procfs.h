// What /proc says about processes. Uses no heap, so that a supervisor may call it.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

typedef struct {
    char name[16];
    bool running; // on a core, or waiting for one
    pid_t parent;
    long threads;
    unsigned long long started; // clock ticks since boot; with the pid, it names a process for good
    size_t memory;              // resident bytes
} ProcessFacts;

bool procfs_facts(pid_t pid, ProcessFacts *facts);

// Bytes written anywhere by the process and the children that it has reaped.
size_t procfs_written(pid_t pid);

typedef struct {
    size_t memory, written;
    int running;
    bool threaded;
} ProcessTotals;

// Sums over the caller's descendants, and sends each `signal_number` unless that is 0.
ProcessTotals procfs_take(int signal_number);

// Opens for good each pipe that a descendant prints to, so that none dies of its reader's end.
void procfs_hold_pipes(void);
