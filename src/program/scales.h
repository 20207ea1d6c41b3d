// Weighs two candidates for the search: by the goal, and with a penalty for each limit that one
// breaks.
//
// Under a goal that needs no runs, only a candidate that would otherwise win is run, and only once.
#pragma once

#include "program/costs.h"

typedef struct Candidate Candidate;

typedef struct {
    const Baseline *baseline;
    Candidate **candidates; // the baseline first
    int count;
    pthread_mutex_t lock;
    pthread_mutex_t running; // for workloads that cannot run twice at once
} Scales;

// `seconds` are those that the baseline's steps take.
void scales_init(Scales *scales, const Baseline *baseline, double seconds);
void scales_release(Scales *scales);

// Fills in what the subject says about its costs, and its baseline.
void scales_describe(const Scales *scales, Subject *subject);

// Gives the runnable for a build, whose own is a Contender, with so many decisions.
Candidate *scales_add(Scales *scales, const Built *built, int decisions);

typedef struct {
    int worker, workload;
    uint64_t seed;
    const Strings *parts; // the functions to sample, or NULL
} Weighing;

bool scales_weigh(Scales *scales, void *const candidates[2], Weighing weighing, Pair *pair,
                  Error *error);

// Adds the candidates that no other beats on the goal and on every limit at once.
void scales_front(const Scales *scales, Result *result);
