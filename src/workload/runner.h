// The runner runs real commands for the referee.
//
// Paired: both sides run at once on the worker's core, and their CPU times are compared. They
// suffer the same neighbours, so most noise cancels. Alternating: one after the other in random
// order, by wall time, for whatever cannot run twice at once or does not spend its time on one
// core.
#pragma once

#include "util/random.h"
#include "workload/written_files.h"

typedef struct {
    const Workloads *workloads;
    const char *root, *scratch;
    View *views; // two for each worker
    int view_count;
    Reference references[MOST_WORKLOADS];
    Written *written;
    const Executable *baseline; // is run again to see whether a file varies by itself
    Method method;
    bool copy_tried;   // in place of an overlay that hinders the workload
    bool studies_anew; // the views have just been changed
    char reason[300];  // why that method
} Runner;

// `swapping` says whether contenders will bring files of their own, which needs real views.
void runner_init(Runner *runner, const Workloads *workloads, const char *root, const char *scratch,
                 int workers, bool swapping);
void runner_release(Runner *runner);

// Runs each workload twice, to take its reference, see that it repeats itself, and choose the
// method. `other`, if not NULL, is a second command that must behave alike and has a say in the
// method. Fails with ERROR_PROJECT if a workload cannot be used. `baseline` must last as long as
// the runner runs anything.
bool runner_calibrate(Runner *runner, const Executable *baseline, const Executable *other,
                      Error *error);

// Tells the user which method was chosen and why, and if there is no output to compare.
void runner_announce(const Runner *runner);

// What has been compared in all runs so far. It replaces what `compared` held.
void runner_compared(const Runner *runner, Compared *compared);

// Adds the files that the workloads write to the identity of a tuning. It is unchanged if they
// write none.
Hash runner_hash_written(const Runner *runner, Hash hash);

// How many workers may race at once, without the memory running out.
int runner_workers(const Runner *runner);

// The seconds that all workloads take, once each.
double runner_seconds(const Runner *runner);

// Runs each workload once, up to the first that misbehaves. Limits are wider by `slack` times.
bool runner_try(const Runner *runner, const Executable *executable, double slack, Fault *fault,
                Error *error);

// The same in a worker's view, where only its behaviour matters.
bool runner_try_at(const Runner *runner, int worker, const Executable *executable, Fault *fault,
                   Error *error);

typedef enum { COST_SOURCE_CLOCK, COST_SOURCE_METRIC, COST_SOURCE_METER } CostSource;

// How a pair is run, and what it costs.
typedef struct {
    Method method;
    CostSource cost_source;
    // If not 0, a pair is this many on every workload, and each side costs what its worst run does.
    int worst_of;
} MeasureMode;

// Two contenders, on a worker's views. Paired bouts must be played on that worker's thread.
typedef struct {
    const Runner *runner;
    const Executable *sides[2];
    MeasureMode way;
    int worker;
    Random random;
    pid_t keepers[2]; // of each side's latest run
} PairRun;

PairSource pair_run_match(PairRun *pair_run);

// Measures B against A for a claim, with the machine to themselves. `timings` may be NULL.
bool runner_measure(const Runner *runner, const Executable *a, const Executable *b, MeasureMode way,
                    StopRule stop_rule, Comparison *verdict, Timings *timings, Error *error);
