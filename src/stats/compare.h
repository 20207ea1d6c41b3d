// The referee decides which of two things costs less.
//
// A shared machine changes speed from second to second, so two times taken apart say little.
// Every sample here is a ratio within one pair of runs, and a round is one pair on each workload.
// The referee runs nothing and reads no clock: a Match does, and tests give it a simulated one.
#pragma once

#include "stats/interval.h"
#include "stats/pairs.h"
#include "util/error.h"

enum { MOST_WORKLOADS = 16, MOST_PARTS = 8, MOST_RACE_ROUNDS = 8, LEAST_CLAIM_ROUNDS = 6 };
enum { MOST_SHOWN_ROUNDS = 60 };

// The numbers stand in users' stores: add to the end.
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

// One word, as in JSON: "build", "output".
const char *rejection_name(Rejection rejection);

typedef struct {
    Rejection rejection;
    char detail[768]; // a clause, perhaps with indented lines of evidence after it
} Fault;

// Sets the error for a fault in the very build that the reference was taken from.
bool compare_baseline_failed(const Fault *fault, Error *error);

typedef enum { SIDE_A, SIDE_B } Side;

typedef struct {
    double costs[2];
    double shares[2][MOST_PARTS]; // of each side's cost, where its parts were told apart
    double seconds;               // that the pair took
    Fault fault;
    Side faulty;
} Pair;

typedef struct {
    bool (*run)(void *context, int workload, Pair *pair, Error *error);
    void *context;
    int workload_count;
    Timings *timings; // takes every sound pair; may be NULL
    bool exact;       // the costs have no noise, so one round settles a race
} PairSource;

// Both sides' costs in the first rounds of a measurement, for people to look at.
typedef struct {
    float costs[MOST_SHOWN_ROUNDS][2];
    int count;
} Rounds;

typedef struct {
    double gain;      // cost of A / cost of B, as a geometric mean over workloads; 0 after a fault
    double low, high; // its 95% interval
    Sample rounds;    // log gains
    Sample workloads[MOST_WORKLOADS];
    Sample savings[MOST_PARTS]; // what B saves in each part, as a share of all of A's cost
    double costs[2];            // of a round, on average
    Rounds shown;
    double seconds;
    Fault fault;
    Side faulty;
} Comparison;

// When a measurement ends. It always takes LEAST_CLAIM_ROUNDS, even if they overrun.
typedef struct {
    double seconds;
    double precision; // the interval is within this share of a small gain
    bool when_clear;  // the interval excludes the bar
    double bar;       // a log gain
} StopRule;

// Measures for a figure that can be claimed. A misbehaving side is a verdict, not an error.
bool compare_measure(const PairSource *match, StopRule stop_rule, Comparison *verdict,
                     Error *error);

// The spread of one round's log gain, pooled over many races.
typedef struct {
    double squares, freedom;
} Noise;

void noise_learn(Noise *noise, const Sample *rounds);
double noise_deviation(Noise noise);

// Takes a first measure of the noise from a match of one thing against itself. A fault is an error.
bool compare_calibrate(const PairSource *match, Noise *noise, Error *error);

// Finds out as cheaply as it can whether B is better than A. Since the noise is known, a clear
// loser is dropped after one round, and only close calls take MOST_RACE_ROUNDS. About one equal
// candidate in twenty wins: good enough to steer a search, and never the ground for a claim.
bool compare_race(const PairSource *match, Noise noise, Comparison *verdict, bool *won,
                  Error *error);

// Finds out as cheaply as it can whether B's gain is above `least_gain`. Its interval is a rough
// one, for a search to steer by.
bool compare_probe(const PairSource *match, double least_gain, Comparison *verdict, Error *error);

// Whether a log gain with this standard error, as one of so many workloads, seems a slowdown: by
// more than half a percent, and by more than its noise explains. This is for steering a search.
bool compare_is_slowdown(double log_gain, double error, int workloads);

// The first of several workloads that a measurement shows B to slow, or -1. If B slows none, at
// most one measurement in twenty names one, however many there are.
int comparison_slowed(const Comparison *verdict);
