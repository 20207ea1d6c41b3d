// An executor runs a search's races on other machines, many at a time, and returns their results.
#pragma once

#include "search/subject.h"

// Asks a worker to build both points and race them.
typedef struct {
    Point points[2];
    Noise noise;
    bool attributed;  // the race measures the cost of each part; see Subject's run_attributed_pair
    const Hash *seen; // B is not raced if its binary is one of these
    int seen_count;
} RaceTask;

typedef enum {
    RACE_RESULT_NONE,       // no result has come yet
    RACE_RESULT_IDLE,       // no task is under way
    RACE_RESULT_UNFINISHED, // a task of an earlier run never came back
    RACE_RESULT_FINISHED,
} RaceResultKind;

typedef struct {
    RaceResultKind kind;
    Hash id; // unique to the task
    Point points[2];
    Built built[2]; // neither is runnable here
    bool raced, won;
    Comparison verdict;
    Timings timings; // the receiver frees the items
    double seconds;  // the time of building and racing
} RaceResult;

typedef struct {
    void *self;

    // Whether one more task would soon find a worker.
    bool (*has_room)(void *self);
    bool (*send)(void *self, const RaceTask *task, Error *error);

    // With `wait` it blocks until a result comes or more workers join. Results that an earlier run
    // has left come first, and until they have all come there is no room.
    bool (*receive)(void *self, bool wait, RaceResult *result, Error *error);

    // Acknowledges that the last result is safe in the store, and need not come again. May be NULL.
    void (*settle)(void *self);
} Executor;

// Returns how many tasks to keep under way. A few wait in a queue, so that no worker is idle while
// the search chooses a candidate.
int executor_load(int workers);
