// The one search loop: propose, build, skip a binary already seen, race the incumbent, learn.
//
// Each worker runs the whole loop on its own core. They share the history under one lock, which
// is never held while anything is built or run.
#pragma once

#include "search/executor.h"
#include "search/proposer.h"

#include <pthread.h>

// After leaving out each decision alone, stripping takes about this many trials more.
#define JOINT_TRIALS 3.0

typedef struct {
    const Strategy *strategy;
    int workers;
    int evals;       // the most new candidates; 0 for no limit
    double deadline; // of the whole tuning, as a time of clock_now(); may be INFINITY
    uint64_t seed;
    Store *store;             // may be NULL
    Hash tuning;              // trials stored under it are resumed
    bool quiet;               // announces no leaders
    const Executor *executor; // NULL to search on this machine, where all that follows is done
} SearchOptions;

// A new incumbent, and the search's own estimate of its gain.
typedef struct {
    double time; // of clock_now()
    double gain;
    int candidates; // that had been tried
    const char *origin;
} Improvement;

// Starts as {0}; its owner frees `items`.
typedef struct {
    Improvement *items;
    int count;
} Improvements;

typedef struct {
    const Subject *subject;
    SearchOptions options;
    History history;
    Surrogate model;
    Improvements improvements;
    Noise noise;
    Random random;
    int proposed, stock_taken;
    double trial_seconds; // of a recent candidate, on average
    double started;
    double building, racing; // the workers' seconds
    bool over;
    pthread_mutex_t lock;
    pthread_rwlock_t machine; // if measurements are exclusive, they write and builds read
} Search;

void search_init(Search *search, const Subject *subject, const SearchOptions *options);
void search_release(Search *search);

// Searches until the evals, the space or the time are used up, leaving time for stripping and for
// the subject's closing. The best trial is then `history.leader`.
bool search_run(Search *search, Error *error);

// A copy whose times count from `since`.
Improvements search_improvements(const Search *search, double since);

// The steps of the loop, for what follows it. None may be called with the lock held.

// Builds the trial unless it is runnable, and rejects it if it does not build.
bool search_build(Search *search, int trial, Error *error);

// Races two built trials. A side that misbehaves is rejected; the baseline doing so is an error.
bool search_race(Search *search, int worker, const int trials[2], Comparison *verdict, bool *won,
                 Error *error);

bool search_reject(Search *search, int trial, Rejection rejection, Error *error);

// The time by which the trial must be ready for the subject's closing.
double search_closing_time(const Search *search, int trial);
