// Runs worker threads, one on each physical core.
//
// A worker is pinned to its core, and its children inherit that, so that what one worker compiles
// never lands on the core where another one measures.
#pragma once

#include "util/error.h"

#include <stddef.h>

// Returns how many physical cores this process may use, without the efficiency cores of a hybrid
// CPU.
int workers_available(void);

// Returns the bytes of memory that this process and its children may use.
size_t workers_memory(void);

typedef bool Work(void *context, int worker, Error *error);

// Runs `work` on `count` workers and waits for all. Fails with the first of their errors that is
// not ERROR_DEADLINE, if there is one.
bool workers_run(int count, Work *work, void *context, Error *error);

// Gives the calling thread every core that the process had at its start.
void workers_unpin(void);

// Confines the process, which must have one thread, to one core: a core that no other honecc on
// this machine has claimed, or else that of `worker`.
void workers_claim_one(int worker);
