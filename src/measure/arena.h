// The arena runs real commands for the referee.
//
// Paired: both sides run at once on the worker's core, and their CPU times are compared. They
// suffer the same neighbours, so most noise cancels. Alternating: one after the other in random
// order, by wall time, for whatever cannot run twice at once or does not spend its time on one
// core.
#pragma once

#include "base/random.h"
#include "measure/written.h"

typedef struct {
    const Workloads *workloads;
    const char *root, *scratch;
    View *views; // two for each worker
    int view_count;
    Reference references[MOST_WORKLOADS];
    Written *written;
    const Contender *baseline; // is run again to see whether a file varies by itself
    Method method;
    bool copy_tried;   // in place of an overlay that hinders the workload
    bool studies_anew; // the views have just been changed
    char reason[300];  // why that method
} Arena;

// `swapping` says whether contenders will bring files of their own, which needs real views.
void arena_init(Arena *arena, const Workloads *workloads, const char *root, const char *scratch,
                int workers, bool swapping);
void arena_release(Arena *arena);

// Runs each workload twice, to take its reference, see that it repeats itself, and choose the
// method. `other`, if not NULL, is a second command that must behave alike and has a say in the
// method. Fails with ERROR_PROJECT if a workload cannot be used. `baseline` must last as long as
// the arena runs anything.
bool arena_study(Arena *arena, const Contender *baseline, const Contender *other, Error *error);

// Tells the user which method was chosen and why, and if there is no output to compare.
void arena_announce(const Arena *arena);

// What has been compared in all runs so far. It replaces what `compared` held.
void arena_compared(const Arena *arena, Compared *compared);

// Adds the files that the workloads write to the identity of a tuning. It is unchanged if they
// write none.
Hash arena_hash_written(const Arena *arena, Hash hash);

// How many workers may race at once, without the memory running out.
int arena_workers(const Arena *arena);

// The seconds that all workloads take, once each.
double arena_seconds(const Arena *arena);

// Runs each workload once, up to the first that misbehaves. Limits are wider by `slack` times.
bool arena_try(const Arena *arena, const Contender *contender, double slack, Fault *fault,
               Error *error);

// The same in a worker's view, where only its behaviour matters.
bool arena_try_at(const Arena *arena, int worker, const Contender *contender, Fault *fault,
                  Error *error);

typedef enum { GAUGE_CLOCK, GAUGE_METRIC, GAUGE_METER } Gauge;

// How a pair is run, and what it costs.
typedef struct {
    Method method;
    Gauge gauge;
    // If not 0, a pair is this many on every workload, and each side costs what its worst run does.
    int worst_of;
} Way;

// Two contenders, on a worker's views. Paired bouts must be played on that worker's thread.
typedef struct {
    const Arena *arena;
    const Contender *sides[2];
    Way way;
    int worker;
    Random random;
    pid_t keepers[2]; // of each side's latest run
} Bout;

Match bout_match(Bout *bout);

// Measures B against A for a claim, with the machine to themselves. `timings` may be NULL.
bool arena_measure(const Arena *arena, const Contender *a, const Contender *b, Way way,
                   Enough enough, Verdict *verdict, Timings *timings, Error *error);
