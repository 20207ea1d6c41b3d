#include "policy/lab.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/workers.h"
#include "measure/counter.h"

#include <stdatomic.h>
#include <stdlib.h>

// For one step. No module that is fit to train on comes near it.
static const double patience = 60;

const char *const cost_names[] = {"instructions", "time", "mca", "size", NULL};

char cost_level(Cost cost) {
    return cost == COST_SIZE ? 'z' : '3';
}

bool lab_open(Lab *lab, Setup setup, Error *error) {
    *lab = (Lab){
        setup, .counters = setup.cost == COST_INSTRUCTIONS && counter_exists(COUNTER_INSTRUCTIONS),
        .folder = folder_make_temporary(error),
        .benches = memory_new((size_t)setup.workers, sizeof(Bench))};
    bool opened = lab->folder && stock_ask(&lab->stock, cost_level(setup.cost), error);
    for (int i = 0; opened && i < setup.workers; i++) {
        lab->benches[i] = (Bench){lab, {patience}, text_format("%s/bench-%d", lab->folder, i)};
        opened = folder_make(lab->benches[i].folder, error);
    }
    return opened;
}

void lab_close(Lab *lab) {
    for (int i = 0; i < lab->setup.workers; i++) {
        server_stop(&lab->benches[i].server);
        free(lab->benches[i].folder);
    }
    free(lab->benches);
    stock_release(&lab->stock);
    if (lab->folder)
        file_remove(lab->folder);
    free(lab->folder);
}

typedef struct {
    Lab *lab;
    LabJob *job;
    void *context;
    int count;
    atomic_int next;
} Queue;

static bool take_jobs(void *context, int worker, Error *error) {
    Queue *queue = context;
    for (int job; (job = queue->next++) < queue->count;)
        if (!queue->job(queue->context, job, &queue->lab->benches[worker], error)) {
            queue->next = queue->count;
            return false;
        }
    return true;
}

bool lab_run(Lab *lab, int count, LabJob *job, void *context, Error *error) {
    return workers_run(lab->setup.workers, take_jobs, &(Queue){lab, job, context, count}, error);
}
