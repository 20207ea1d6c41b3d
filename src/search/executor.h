// An executor has a search's races run elsewhere, many at a time, and brings back what came of
// them.
#pragma once

#include "search/subject.h"

// Build both points on one machine, and race them there.
typedef struct {
    Point points[2];
    Noise noise;
    bool parted;      // see Subject's run_parted_pair
    const Hash *seen; // B is not raced if its binary is one of these
    int seen_count;
} Mission;

typedef enum {
    REPORT_NONE,       // nothing has come
    REPORT_IDLE,       // and nothing will
    REPORT_UNFINISHED, // a mission of an earlier run, which never came back
    REPORT_FINISHED,
} ReportKind;

typedef struct {
    ReportKind kind;
    Hash id; // of no other mission
    Point points[2];
    Built built[2]; // neither is runnable here
    bool raced, won;
    Verdict verdict;
    Timings timings; // the receiver's to free
    double seconds;  // of building and racing
} Report;

typedef struct {
    void *self;

    // Whether one more mission would soon find a worker.
    bool (*has_room)(void *self);
    bool (*send)(void *self, const Mission *mission, Error *error);

    // With `patient` it waits for a report, or for more workers. Reports that an earlier run has
    // left come first, and until then there is no room.
    bool (*receive)(void *self, bool patient, Report *report, Error *error);

    // The last report is safe in the store, and need not come again. May be NULL.
    void (*settle)(void *self);
} Executor;

// The missions to keep under way for so many workers: a few wait in line, so that none stands idle
// while the search thinks.
int executor_load(int workers);
