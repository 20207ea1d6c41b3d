#include "simulate/cluster.h"

#include "util/memory.h"

#include <math.h>
#include <stdlib.h>

typedef struct Member {
    double speed, free_at;
    Index built;
} Member;

typedef struct Due {
    double time;
    RaceResult report;
} Due;

static bool has_room(void *self) {
    const SimCluster *sim_cluster = self;
    return sim_cluster->now < sim_cluster->end &&
           sim_cluster->due_count < executor_load(sim_cluster->count);
}

typedef struct {
    const Subject *subject;
    const Built *built;
    int pairs;
} Race;

static bool run_pair(void *context, int workload, Pair *pair, Error *error) {
    Race *race = context;
    void *const runnables[2] = {race->built[SIDE_A].runnable, race->built[SIDE_B].runnable};
    race->pairs++;
    return race->subject->run_pair(race->subject->self, 0, runnables, workload, pair, error);
}

static bool send_race_task(void *self, const RaceTask *race_task, Error *error) {
    SimCluster *sim_cluster = self;
    const Subject *subject = sim_cluster->subject;
    Member *member = sim_cluster->members;
    for (Member *other = member; other < sim_cluster->members + sim_cluster->count; other++)
        member = other->free_at < member->free_at ? other : member;
    RaceResult report = {RACE_RESULT_FINISHED};
    double work = 0;
    for (int side = SIDE_A; side <= SIDE_B; side++) {
        report.points[side] = race_task->points[side];
        if (!subject->build(subject->self, &report.points[side], &report.built[side], error))
            return false;
        Hash point = point_hash(&report.points[side]);
        work += report.points[side].count && index_get(&member->built, point) < 0 ? BUILD_PAIRS : 0;
        index_put(&member->built, point, 0);
    }
    Race race = {subject, report.built};
    report.raced = !report.built[SIDE_A].failed && !report.built[SIDE_B].failed;
    if (report.raced && !compare_race(&(PairSource){run_pair, &race, subject->workload_count},
                                      race_task->noise, &report.verdict, &report.won, error))
        return false;
    member->free_at = fmax(member->free_at, sim_cluster->now) + (work + race.pairs) / member->speed;
    *APPEND(sim_cluster->dues, sim_cluster->due_count) = (Due){member->free_at, report};
    return true;
}

static bool receive(void *self, bool patient, RaceResult *report, Error *error) {
    (void)error;
    SimCluster *sim_cluster = self;
    Due *first = sim_cluster->dues;
    for (int i = 1; i < sim_cluster->due_count; i++)
        first = sim_cluster->dues[i].time < first->time ? &sim_cluster->dues[i] : first;
    report->kind = sim_cluster->due_count ? RACE_RESULT_NONE : RACE_RESULT_IDLE;
    if (sim_cluster->due_count && patient && first->time > sim_cluster->end) {
        sim_cluster->now = sim_cluster->end;
        report->kind = RACE_RESULT_IDLE;
    } else if (sim_cluster->due_count && (patient || first->time <= sim_cluster->now)) {
        sim_cluster->now = fmax(sim_cluster->now, first->time);
        *report = first->report;
        *first = sim_cluster->dues[--sim_cluster->due_count];
    }
    return true;
}

Executor sim_cluster_init(SimCluster *sim_cluster, const Subject *subject, int workers, double end,
                          Random *random) {
    *sim_cluster =
        (SimCluster){subject, memory_new((size_t)workers, sizeof(Member)), workers, .end = end};
    double sum = 0;
    for (int i = 0; i < workers; i++)
        sum += sim_cluster->members[i].speed = exp2(2 * random_unit(random) - 1);
    for (int i = 0; i < workers; i++)
        sim_cluster->members[i].speed *= workers / sum;
    return (Executor){sim_cluster, has_room, send_race_task, receive};
}

void sim_cluster_release(SimCluster *sim_cluster) {
    for (int i = 0; i < sim_cluster->count; i++)
        index_release(&sim_cluster->members[i].built);
    free(sim_cluster->members);
    free(sim_cluster->dues);
}
