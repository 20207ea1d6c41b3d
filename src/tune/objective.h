// Compares two candidates for the search: by the goal's cost, with a penalty for each limit that
// one breaks.
//
// Under a goal that needs no runs, only a candidate that would otherwise win is run, and only once.
#pragma once

#include "project/builder.h"
#include "project/costs.h"

typedef struct Candidate Candidate;

typedef struct {
    const Baseline *baseline;
    Candidate **candidates; // the baseline first
    int count;
    pthread_mutex_t lock;
    pthread_mutex_t running; // for workloads that cannot run twice at once
} Objective;

// `seconds` are those that the baseline's steps take.
void objective_init(Objective *objective, const Baseline *baseline, double seconds);
void objective_release(Objective *objective);

// Fills in what the subject says about its costs, and its baseline.
void objective_describe(const Objective *objective, Subject *subject);

// Builds a recipe with this number of decisions, and sets `built->runnable` to its Candidate.
// `profiles` are those that this tuning has taken.
bool objective_build(Objective *objective, Builder *builder, const Profile profiles[COMPILER_COUNT],
                     const Recipe *recipe, int decisions, Built *built, Error *error);

typedef struct {
    int worker, workload;
    uint64_t seed;
    const Strings *parts; // the functions to sample, or NULL
} PairOptions;

bool objective_measure_pair(Objective *objective, void *const candidates[2],
                            PairOptions pair_options, Pair *pair, Error *error);

// Adds the candidates that no other beats on the goal and on every limit at once.
void objective_pareto_front(const Objective *objective, Result *result);
