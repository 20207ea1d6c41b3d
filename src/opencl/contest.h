// The search for one kernel on one device, as a subject of the common loop: for a captured launch
// (menu.h) and for a declared problem (problem.h) alike.
#pragma once

#include "opencl/rig.h"
#include "search/search.h"

// What there is to choose from. The empty point is the kernel as it is.
typedef struct {
    void *self;
    const Space *space;
    const Point *stock, *earlier; // as in a Subject
    int stock_count;
    bool any_group; // a variant without local memory of ours is right in groups of any size
    bool (*settle)(void *self, Point *point);
    Point (*draw)(void *self, Random *random); // may be NULL
    void (*make)(void *self, const Point *point, Variant *variant);
} Field;

typedef struct {
    Variant variant;
    int remote;
    Fault fault;
    double build_seconds;
    Sample seconds;
} Entrant;

// Starts with the first two.
typedef struct {
    Rig *rig;
    Field field;
    Entrant **entrants; // the original first
    int count;
    Index by_variant;
    pthread_mutex_t lock;
    Subject subject;
    Search search;
    // The outcome: BASELINE, or a trial that has passed Oclgrind and gained on fresh launches.
    int winner;
    Verdict verdict;
} Contest;

// The contest must be released, whatever happens.
bool contest_run(Contest *contest, SearchOptions options, Error *error);
void contest_release(Contest *contest);
// NULL for a trial that has not been built in this run.
const Entrant *contest_entrant(const Contest *contest, int trial);

// Measures a variant against the original on fresh launches, for about so many seconds.
bool contest_measure(Rig *rig, const Variant *variant, double seconds, Verdict *verdict,
                     Error *error);
