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
} RaceTask;

typedef enum {
    RACE_RESULT_NONE,       // nothing has come
    RACE_RESULT_IDLE,       // and nothing will
    RACE_RESULT_UNFINISHED, // a race task of an earlier run, which never came back
    RACE_RESULT_FINISHED,
} RaceResultKind;

typedef struct {
    RaceResultKind kind;
    Hash id; // of no other race task
    Point points[2];
    Built built[2]; // neither is runnable here
    bool raced, won;
    Comparison verdict;
    Timings timings; // the receiver's to free
    double seconds;  // of building and racing
} RaceResult;

typedef struct {
    void *self;

    // Whether one more race task would soon find a worker.
    bool (*has_room)(void *self);
    bool (*send)(void *self, const RaceTask *race_task, Error *error);

    // With `patient` it waits for a report, or for more workers. Reports that an earlier run has
    // left come first, and until then there is no room.
    bool (*receive)(void *self, bool patient, RaceResult *report, Error *error);

    // The last report is safe in the store, and need not come again. May be NULL.
    void (*settle)(void *self);
} Executor;

// The race tasks to keep under way for so many workers: a few wait in line, so that none stands
// idle while the search thinks.
int executor_load(int workers);
