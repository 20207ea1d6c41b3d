// Runs the search on a recorded space, where a try takes no time and the optimum is known.
//
// Each repeat starts from a random row, as its baseline. A try is a row: a failed one costs a try,
// and a point that has no row costs none. Races repeat a noisy measurement, as they do in a tuning.
#pragma once

#include "search/proposer.h"
#include "simulate/table.h"

typedef struct {
    Strategy strategy;
    int evals, repeats;
    double noise; // the deviation of the logarithm of one run's time
    uint64_t seed;
    int workers; // of a simulated cluster (cluster.h); 0 for none
    double time; // when the cluster stops, in pairs of runs; may be INFINITY
} Simulation;

typedef struct {
    Sample fractions; // best time in the table / true time of the point chosen
    double worst;
    double tries, pairs, time; // means over the repeats; `time` only on a cluster
} Score;

bool simulate_search(const Table *table, const Simulation *simulation, Score *score, Error *error);
