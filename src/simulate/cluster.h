// Simulates a cluster, for a subject whose builds and runs take no real time.
//
// Time is counted in pairs of runs on an average worker. The fastest worker is up to four times as
// fast as the slowest. A worker takes BUILD_PAIRS for each build that it has not made before, and
// runs its race tasks in the order in which they were sent.
#pragma once

#include "search/executor.h"

#define BUILD_PAIRS 3.0

typedef struct {
    const Subject *subject;
    struct SimWorker *workers;
    int count;
    struct PendingRace *pending; // the race tasks that are under way
    int pending_count;
    double now, end; // what is still under way at the end is lost
} SimCluster;

Executor sim_cluster_init(SimCluster *cluster, const Subject *subject, int count, double end,
                          Random *random);
void sim_cluster_release(SimCluster *cluster);
