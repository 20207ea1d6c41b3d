// Decides which of two things, A and B, costs less.
//
// A shared machine changes speed from second to second, so two times taken apart say little.
// Every sample here is a ratio within one pair of runs, and a round is one pair on each workload.
// This module runs nothing and reads no clock. A PairSource does, and tests use a simulated one.
#pragma once

#include "stats/interval.h"
#include "stats/pairs.h"
#include "util/error.h"

enum { MOST_WORKLOADS = 16, MOST_PARTS = 16, MOST_RACE_ROUNDS = 8, LEAST_FINAL_ROUNDS = 6 };
enum { MOST_SHOWN_ROUNDS = 60, BRIEF_ROUNDS = 3 };

// Why a candidate is invalid. Users' stores hold these numbers, so add new ones at the end.
typedef enum {
    REJECTED_NOT,
    REJECTED_BUILD,
    REJECTED_STATUS,
    REJECTED_TIME,
    REJECTED_MEMORY,
    REJECTED_OUTPUT_LIMIT,
    REJECTED_OUTPUT,
    REJECTED_CHECK,
    REJECTION_COUNT,
} Rejection;

// Returns the word that JSON results use, such as "build" or "output".
const char *rejection_name(Rejection rejection);

typedef struct {
    Rejection rejection;
    char detail[900]; // a clause, perhaps with indented lines of evidence after it
} Fault;

// Sets the error for a fault in the very build that the reference was taken from.
bool compare_baseline_failed(const Fault *fault, Error *error);

typedef enum { SIDE_A, SIDE_B } Side;

// One run of each side on one workload.
typedef struct {
    double costs[2];
    double walls[2]; // if the costs are CPU times of several threads, the wall times; else 0
    double shares[2][MOST_PARTS]; // each part's share of a side's cost, if it was sampled
    double seconds;               // the time that both runs took
    Fault fault;
    Side faulty;
} Pair;

typedef struct {
    bool (*run)(void *context, int workload, Pair *pair, Error *error);
    void *context;
    int workload_count;
    Timings *timings; // receives every pair without a fault; may be NULL
    bool exact;       // the costs have no noise, so one round settles a race
} PairSource;

// Both sides' costs in the first rounds of a measurement, for people to look at.
typedef struct {
    float costs[MOST_SHOWN_ROUNDS][2];
    int count;
} Rounds;

typedef struct {
    Interval interval; // cost of A / cost of B, as a geometric mean over workloads; 0 after a fault
    Interval wall;     // the gain by the pairs' wall times, if they have those; else 0

    Sample rounds; // the log gain of each round
    Sample workloads[MOST_WORKLOADS];
    Sample savings[MOST_PARTS]; // what B saves in each part, as a share of all of A's cost
    double costs[2];            // each side's mean cost in a round
    Rounds shown;
    double seconds;
    Fault fault;
    Side faulty;
} Comparison;

// Runs one more round. A comparison starts as {0}. A fault replaces all that it holds.
bool compare_add_round(const PairSource *source, Comparison *comparison, Error *error);

// Says when a measurement ends. It always takes LEAST_FINAL_ROUNDS, even if they overrun `seconds`.
typedef struct {
    double seconds;
    double precision; // stop when the interval is within this share of a small gain
    bool when_clear;  // stop when the interval excludes `bar`
    double bar;       // a log gain
    bool is_brief;    // take exactly BRIEF_ROUNDS, whatever else the rule says
} StopRule;

// Measures a gain that can be reported to the user. A side that misbehaves sets the comparison's
// fault, and is not an error.
//
// The CPU time of several threads has little noise, but a change may move the critical path. So if
// the pairs have wall times, the rule must hold for those too, and they replace the costs if they
// show another gain.
bool compare_measure(const PairSource *source, StopRule stop_rule, Comparison *comparison,
                     Error *error);

// The spread of one round's log gain, pooled over many races.
typedef struct {
    double squares, freedom;
} Noise;

void noise_learn(Noise *noise, const Sample *rounds);
double noise_deviation(Noise noise);

// Makes a first estimate of the noise by running one thing against itself. A fault is an error.
bool compare_calibrate(const PairSource *source, Noise *noise, Error *error);

// Finds out as cheaply as it can whether B is better than A. Since the noise is known, a clear
// loser is dropped after one round, and only close calls take MOST_RACE_ROUNDS. About one equal
// candidate in twenty wins: good enough to steer a search, and never the ground for a claim.
bool compare_race(const PairSource *source, Noise noise, Comparison *comparison, bool *won,
                  Error *error);

// Finds out as cheaply as it can whether B's gain is above `least_gain`. Its interval is a rough
// one, for a search to steer by.
bool compare_probe(const PairSource *source, double least_gain, Comparison *comparison,
                   Error *error);

// Whether a log gain with this standard error, on one of `workloads`, seems a slowdown: by
// more than half a percent, and by more than its noise explains. This is for steering a search.
bool compare_is_slowdown(double log_gain, double error, int workloads);

// Returns the first of several workloads that a measurement shows B to slow, or -1. If B slows
// none, at most one measurement in twenty names one, however many there are.
int comparison_slowed(const Comparison *comparison);
