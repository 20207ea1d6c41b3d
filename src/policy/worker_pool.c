#include "policy/worker_pool.h"

#include "measure/perf_counter.h"
#include "process/threads.h"
#include "util/file.h"
#include "util/memory.h"

#include <stdatomic.h>
#include <stdlib.h>

// No module that is fit to train on takes nearly this long for a step.
static const double step_timeout_seconds = 60;

const char *const cost_names[] = {"instructions", "time", "mca", "size", NULL};

char cost_level(Cost cost) {
    return cost == COST_SIZE ? 'z' : '3';
}

bool worker_pool_open(WorkerPool *pool, PoolOptions setup, Error *error) {
    *pool = (WorkerPool){.setup = setup,
                         .counters = setup.cost == COST_INSTRUCTIONS &&
                                     counter_exists(COUNTER_INSTRUCTIONS),
                         .folder = folder_make_temporary(error),
                         .pool_workers = memory_new((size_t)setup.workers, sizeof(PoolWorker))};
    if (!pool->folder || !default_pipeline_query(&pool->stock, cost_level(setup.cost), error))
        return false;
    for (int i = 0; i < setup.workers; i++) {
        pool->pool_workers[i] = (PoolWorker){.pool = pool,
                                             .server.timeout = step_timeout_seconds,
                                             .folder = text_format("%s/bench-%d", pool->folder, i)};
        if (!folder_make(pool->pool_workers[i].folder, error))
            return false;
    }
    return true;
}

void worker_pool_close(WorkerPool *pool) {
    for (int i = 0; i < pool->setup.workers; i++) {
        server_stop(&pool->pool_workers[i].server);
        free(pool->pool_workers[i].folder);
    }
    free(pool->pool_workers);
    default_pipeline_release(&pool->stock);
    if (pool->folder)
        file_remove(pool->folder);
    free(pool->folder);
}

typedef struct {
    WorkerPool *pool;
    PoolJob *job;
    void *context;
    int count;
    atomic_int next;
} JobQueue;

static bool take_jobs(void *context, int index, Error *error) {
    JobQueue *queue = context;
    for (;;) {
        int job = queue->next++;
        if (job >= queue->count)
            return true;
        if (!queue->job(queue->context, job, &queue->pool->pool_workers[index], error)) {
            queue->next = queue->count;
            return false;
        }
    }
}

bool worker_pool_run(WorkerPool *pool, int count, PoolJob *job, void *context, Error *error) {
    JobQueue queue = {.pool = pool, .job = job, .context = context, .count = count};
    return workers_run(pool->setup.workers, take_jobs, &queue, error);
}
