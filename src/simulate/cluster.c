#include "simulate/cluster.h"

#include "util/memory.h"

#include <math.h>
#include <stdlib.h>

typedef struct SimWorker {
    double speed, free_at;
    Index built;
} SimWorker;

typedef struct PendingRace {
    double time;
    RaceResult result;
} PendingRace;

static bool has_room(void *self) {
    const SimCluster *cluster = self;
    return cluster->now < cluster->end && cluster->pending_count < executor_load(cluster->count);
}

typedef struct {
    const Subject *subject;
    const Built *built;
    int pairs;
} SimRace;

static bool run_pair(void *context, int workload, Pair *pair, Error *error) {
    SimRace *race = context;
    void *const runnables[2] = {race->built[SIDE_A].runnable, race->built[SIDE_B].runnable};
    race->pairs++;
    return race->subject->run_pair(race->subject->self, 0, runnables, workload, pair, error);
}

static SimWorker *first_free_worker(const SimCluster *cluster) {
    SimWorker *first = cluster->workers;
    for (int i = 1; i < cluster->count; i++)
        if (cluster->workers[i].free_at < first->free_at)
            first = &cluster->workers[i];
    return first;
}

static bool send_race_task(void *self, const RaceTask *task, Error *error) {
    SimCluster *cluster = self;
    const Subject *subject = cluster->subject;
    SimWorker *worker = first_free_worker(cluster);
    RaceResult result = {.kind = RACE_RESULT_FINISHED};
    double work = 0;
    for (int side = SIDE_A; side <= SIDE_B; side++) {
        result.points[side] = task->points[side];
        if (!subject->build(subject->self, &result.points[side], &result.built[side], error))
            return false;
        Hash point = point_hash(&result.points[side]);
        if (result.points[side].count && index_get(&worker->built, point) < 0)
            work += BUILD_PAIRS;
        index_put(&worker->built, point, 0);
    }
    SimRace race = {.subject = subject, .built = result.built};
    PairSource source = {
        .run = run_pair, .context = &race, .workload_count = subject->workload_count};
    result.raced = !result.built[SIDE_A].failed && !result.built[SIDE_B].failed;
    if (result.raced && !compare_race(&source, task->noise, &result.verdict, &result.won, error))
        return false;
    worker->free_at = fmax(worker->free_at, cluster->now) + (work + race.pairs) / worker->speed;
    *APPEND(cluster->pending, cluster->pending_count) =
        (PendingRace){.time = worker->free_at, .result = result};
    return true;
}

static bool receive(void *self, bool patient, RaceResult *result, Error *error) {
    (void)error;
    SimCluster *cluster = self;
    if (!cluster->pending_count) {
        result->kind = RACE_RESULT_IDLE;
        return true;
    }
    PendingRace *first = cluster->pending;
    for (int i = 1; i < cluster->pending_count; i++)
        if (cluster->pending[i].time < first->time)
            first = &cluster->pending[i];
    if (patient && first->time > cluster->end) {
        cluster->now = cluster->end;
        result->kind = RACE_RESULT_IDLE;
    } else if (patient || first->time <= cluster->now) {
        cluster->now = fmax(cluster->now, first->time);
        *result = first->result;
        *first = cluster->pending[--cluster->pending_count];
    } else {
        result->kind = RACE_RESULT_NONE;
    }
    return true;
}

Executor sim_cluster_init(SimCluster *cluster, const Subject *subject, int count, double end,
                          Random *random) {
    *cluster = (SimCluster){.subject = subject,
                            .workers = memory_new((size_t)count, sizeof(SimWorker)),
                            .count = count,
                            .end = end};
    double sum = 0;
    for (int i = 0; i < count; i++) {
        cluster->workers[i].speed = exp2(2 * random_unit(random) - 1);
        sum += cluster->workers[i].speed;
    }
    for (int i = 0; i < count; i++)
        cluster->workers[i].speed *= count / sum;
    return (Executor){
        .self = cluster, .has_room = has_room, .send = send_race_task, .receive = receive};
}

void sim_cluster_release(SimCluster *cluster) {
    for (int i = 0; i < cluster->count; i++)
        index_release(&cluster->workers[i].built);
    free(cluster->workers);
    free(cluster->pending);
}
