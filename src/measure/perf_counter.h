// Counts an event of the kernel's perf interface in the programs that the calling thread starts.
#pragma once

#include <stdbool.h>

typedef enum { COUNTER_INSTRUCTIONS, COUNTER_PAGE_FAULTS } CounterKind;

// Returns a descriptor, or -1 where the machine has no such counter or forbids its use.
int counter_open(CounterKind kind);

// Returns the count, in user mode, of the programs that have ended since the counter was opened.
double counter_close(int counter);

bool counter_exists(CounterKind kind);
