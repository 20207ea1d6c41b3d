// A subject is what is tuned. It offers a space, and turns a point into something to run.
//
// Workers call `build` and `run_pair` at the same time, each from its own thread.
#pragma once

#include "search/space.h"
#include "stats/compare.h"
#include "util/random.h"

typedef struct {
    bool failed;
    Hash binary;    // equal for builds that would behave and cost the same
    void *runnable; // the subject's own, valid until the subject ends
    double seconds; // that it would take to build from nothing
} Built;

// The cost of a point that breaks one of the user's limits is at least this many times too high.
#define PENALTY 1000.0

// A change that a model advises, and the setting in which it has learned it.
typedef struct {
    Point change, setting;
} OrderSuggestion;

typedef struct {
    void *self;
    const Space *space;
    int workload_count;
    bool exclusive; // a measurement needs the machine to itself
    bool exact;     // its costs have no noise
    // The log gain that a point has just for keeping the limits, where the baseline does not.
    double head_start;
    Built baseline;

    const Point *earlier; // the point of an earlier recipe, or NULL
    const Point *stock;   // what an expert would try, the likeliest first
    int stock_count;
    const OrderSuggestion *tips; // the likeliest first
    int tip_count;
    const struct Predictor *recall; // of earlier tunings, for the proposers in experience/; or NULL

    int part_count;
    double part_shares[MOST_PARTS]; // of the cost, the first part's first

    // A point that does not build is no error, but `failed`.
    bool (*build)(void *self, const Point *point, Built *built, Error *error);

    bool (*run_pair)(void *self, int worker, void *const runnables[2], int workload, Pair *pair,
                     Error *error);

    // Those that follow may be NULL.

    // As `run_pair`, with the pair's `shares`. It costs a little more.
    bool (*run_parted_pair)(void *self, int worker, void *const runnables[2], int workload,
                            Pair *pair, Error *error);

    // Whether the parts are apart at this point, so that a change to one leaves the others alone.
    bool (*is_parted)(void *self, const Point *point);

    // Takes out the choices that cannot go with the others, or would change nothing. False if the
    // point is outside the space.
    bool (*settle)(void *self, Point *point);

    // Whether the knob can have an effect at this point.
    bool (*is_open)(void *self, const Point *point, int knob);

    // Any point of the space, each as likely as the next.
    Point (*draw)(void *self, Random *random);

    // About the seconds that a trial of `to` takes, when `from` has been built.
    double (*price)(void *self, const Point *from, const Point *to);

    // The seconds to keep for what follows the search, if a build like this one wins.
    double (*finalists_seconds)(void *self, const Built *winner);
} Subject;

// Whether a trial with this log gain keeps the limits.
bool subject_allows(const Subject *subject, double gain);
bool subject_normalise(const Subject *subject, Point *point);
bool subject_is_active(const Subject *subject, const Point *point, int knob);
double subject_expected_seconds(const Subject *subject, const Point *from, const Point *to);
