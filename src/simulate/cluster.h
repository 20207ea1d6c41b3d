// A simulated cluster, for a subject whose builds and runs take no real time.
//
// Time is counted in pairs of runs on an average worker. The fastest is up to four times
// as fast as the slowest. Each takes BUILD_PAIRS for each build that it has not made before, and
// takes race tasks in the order in which they were sent.
#pragma once

#include "search/executor.h"

#define BUILD_PAIRS 3.0

typedef struct {
    const Subject *subject;
    struct Member *members;
    int count;
    struct Due *dues; // the race tasks that are under way
    int due_count;
    double now, end; // what is still under way at the end is lost
} SimCluster;

Executor sim_cluster_init(SimCluster *sim_cluster, const Subject *subject, int workers, double end,
                          Random *random);
void sim_cluster_release(SimCluster *sim_cluster);
