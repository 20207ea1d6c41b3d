// A subject is what is tuned. It offers a space, and turns a point into something to run.
//
// Workers call `build` and `run_pair` at the same time, each from its own thread.
#pragma once

#include "measure/referee.h"
#include "search/space.h"

typedef struct {
    bool failed;
    Hash binary;    // equal for builds that would behave and cost the same
    void *runnable; // the subject's own, valid until the subject ends
    double seconds; // that it would take to build from nothing
} Built;

typedef struct {
    void *self;
    const Space *space;
    int workload_count;
    bool exclusive; // a measurement needs the machine to itself
    Built baseline;

    const Point *earlier; // the point of an earlier recipe, or NULL
    const Point *stock;   // what an expert would try, the likeliest first
    int stock_count;

    // Takes out the choices that cannot go with the others, or would change nothing.
    void (*settle)(void *self, Point *point);

    // A point that does not build is no error, but `failed`.
    bool (*build)(void *self, const Point *point, Built *built, Error *error);

    bool (*run_pair)(void *self, int worker, void *const runnables[2], int workload, Pair *pair,
                     Error *error);

    // The seconds to keep for what follows the search, if a build like this one wins.
    double (*closing_seconds)(void *self, const Built *winner);
} Subject;
