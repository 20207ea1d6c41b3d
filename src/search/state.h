// The state of one search, which all of its workers share.
#pragma once

#include "search/executor.h"
#include "search/proposer.h"

#include <pthread.h>

// After leaving out each decision alone, minimising a winner takes about this many trials more.
#define JOINT_TRIALS 3.0

typedef struct {
    const Strategy *strategy;
    int workers;
    int evals;       // the most new candidates; 0 for no limit
    double deadline; // of the whole tuning, as a time of clock_now(); may be INFINITY
    uint64_t seed;
    Store *store;             // may be NULL
    Hash tuning;              // trials stored under this identity are resumed
    bool quiet;               // does not announce new incumbents
    const Executor *executor; // NULL to race on this machine; confirmation always runs here
} SearchOptions;

// A new incumbent, and the search's own estimate of its gain.
typedef struct {
    double time; // of clock_now()
    double gain;
    int candidates; // the number tried until then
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
    Surrogate surrogate;
    Improvements improvements;
    Noise noise;
    Random random;
    int proposed, presets_taken;
    unsigned additions_taken; // a bit for each
    double trial_seconds;     // the mean over recent candidates
    double started;
    double building, racing; // seconds, summed over the workers
    bool over;
    pthread_mutex_t lock;     // guards all of the above
    pthread_rwlock_t machine; // builds share it; an exclusive measurement holds it alone
} Search;

void search_init(Search *search, const Subject *subject, const SearchOptions *options);
void search_release(Search *search);

// Returns the time at which confirmation must start, if this trial is the winner.
double search_confirmation_start(const Search *search, int trial);

// Returns how long the search would last if it found nothing.
double search_seconds(const Search *search);

// Whether a trial of these expected seconds would take much of the search.
bool search_is_expensive(const Search *search, double seconds);

// Returns the search's own estimate of the incumbent's gain over the baseline.
double search_incumbent_gain(const Search *search);

// What a result tells of its search. Starts as {0}.
typedef struct {
    SearchStats stats;
    Improvements improvements;
    double building, racing; // seconds, summed over the workers
} SearchSummary;

// The times of the improvements count from `since`.
SearchSummary search_summary(const Search *search, double since);
void search_summary_release(SearchSummary *summary);
