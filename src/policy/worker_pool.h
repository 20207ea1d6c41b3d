// Runs jobs on a corpus in parallel. The workers share the cost and clang's pipeline, and each has
// its own LLVM server and folder.
#pragma once

#include "policy/default_pipeline.h"
#include "policy/server.h"

typedef enum { COST_INSTRUCTIONS, COST_TIME, COST_MCA, COST_SIZE, COST_COUNT } Cost;

extern const char *const cost_names[COST_COUNT + 1];

// Size is lowered from -Oz, and the others from -O3.
char cost_level(Cost cost);

typedef struct {
    Cost cost;
    const char *flags, *args; // for every program; may be NULL
    int workers;
} PoolOptions;

typedef struct {
    const struct WorkerPool *pool;
    Server server;
    char *folder;
} PoolWorker;

// The workers point to the pool, so it must not be copied. Starts as {0}.
typedef struct WorkerPool {
    PoolOptions setup;
    DefaultPipeline stock;
    bool with_flow; // states need IR2Vec's flow-aware weights
    bool counters;  // the CPU counts instructions
    char *folder;
    PoolWorker *pool_workers;
} WorkerPool;

bool worker_pool_open(WorkerPool *pool, PoolOptions setup, Error *error);
void worker_pool_close(WorkerPool *pool);

// Runs jobs 0 to `count` - 1, each on whichever worker is free.
typedef bool PoolJob(void *context, int job, PoolWorker *worker, Error *error);
bool worker_pool_run(WorkerPool *pool, int count, PoolJob *job, void *context, Error *error);
