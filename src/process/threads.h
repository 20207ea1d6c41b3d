// One thread to a physical core.
//
// A worker is pinned to its core, and its children inherit that, so that what one worker compiles
// never lands on the core where another one measures.
#pragma once

#include "util/error.h"

#include <stddef.h>

// The physical cores that this process may use, without the efficiency cores of a hybrid CPU.
int workers_available(void);

// The bytes of memory that this process and its children may use.
size_t workers_memory(void);

typedef bool Work(void *context, int worker, Error *error);

// Runs `work` on `count` workers and waits for all. Fails with the most telling of their errors.
bool workers_run(int count, Work *work, void *context, Error *error);

// Gives the calling thread every core that the process had at its start.
void workers_unpin(void);

// From now on the process, which must have one thread, has just one core: one that no other honecc
// on this machine has claimed, or else the one of this `worker`.
void workers_claim_one(int worker);
