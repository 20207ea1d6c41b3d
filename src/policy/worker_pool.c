#include "policy/worker_pool.h"

#include "measure/perf_counter.h"
#include "process/threads.h"
#include "util/file.h"
#include "util/memory.h"

#include <stdatomic.h>
#include <stdlib.h>

// For one step. No module that is fit to train on comes near it.
static const double patience = 60;

const char *const cost_names[] = {"instructions", "time", "mca", "size", NULL};

char cost_level(Cost cost) {
    return cost == COST_SIZE ? 'z' : '3';
}

bool worker_pool_open(WorkerPool *pool, PoolOptions setup, Error *error) {
    *pool = (WorkerPool){
        setup, .counters = setup.cost == COST_INSTRUCTIONS && counter_exists(COUNTER_INSTRUCTIONS),
        .folder = folder_make_temporary(error),
        .benches = memory_new((size_t)setup.workers, sizeof(PoolWorker))};
    bool opened = pool->folder && default_pipeline_ask(&pool->stock, cost_level(setup.cost), error);
    for (int i = 0; opened && i < setup.workers; i++) {
        pool->benches[i] =
            (PoolWorker){pool, {patience}, text_format("%s/bench-%d", pool->folder, i)};
        opened = folder_make(pool->benches[i].folder, error);
    }
    return opened;
}

void worker_pool_close(WorkerPool *pool) {
    for (int i = 0; i < pool->setup.workers; i++) {
        server_stop(&pool->benches[i].server);
        free(pool->benches[i].folder);
    }
    free(pool->benches);
    default_pipeline_release(&pool->stock);
    if (pool->folder)
        file_remove(pool->folder);
    free(pool->folder);
}

typedef struct {
    WorkerPool *pool;
    LabJob *job;
    void *context;
    int count;
    atomic_int next;
} Queue;

static bool take_jobs(void *context, int worker, Error *error) {
    Queue *queue = context;
    for (int job; (job = queue->next++) < queue->count;)
        if (!queue->job(queue->context, job, &queue->pool->benches[worker], error)) {
            queue->next = queue->count;
            return false;
        }
    return true;
}

bool worker_pool_run(WorkerPool *pool, int count, LabJob *job, void *context, Error *error) {
    return workers_run(pool->setup.workers, take_jobs, &(Queue){pool, job, context, count}, error);
}
