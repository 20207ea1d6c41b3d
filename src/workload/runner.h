// Runs the user's workloads, checks their behaviour, and times them for stats/compare.h.
//
// There are three methods of timing.
// Paired: both sides run at once on the worker's core, and their CPU times are compared. Other load
// on the machine slows both alike, so most noise cancels.
// Interleaved: the same for a workload that needs several cores. The sides take short turns on all
// cores. Each pair also has the wall times of those turns, which check the CPU times.
// Alternating: the sides run one after the other in random order, and their wall times are
// compared. That suits a workload that cannot run twice at once, or that waits.
#pragma once

#include "util/random.h"
#include "workload/written_files.h"

typedef struct {
    const Workloads *workloads;
    // The same, if the first run may rewrite them for a known benchmark suite; or else NULL.
    Workloads *adaptable;
    const char *root, *scratch;
    View *views; // two for each worker
    int view_count;
    Reference references[MOST_WORKLOADS];
    WrittenFiles *written;
    const Executable *baseline; // is run again to see whether a file varies by itself
    Method method;
    bool copy_tried;  // a copy of the folder has replaced an overlay that hindered the workload
    char reason[300]; // why the method was chosen
} Runner;

// Setting up, and single runs (runner.c)

// `has_overlays` says whether executables will bring files of their own, which needs real views.
void runner_init(Runner *runner, const Workloads *workloads, const char *root, const char *scratch,
                 int workers, bool has_overlays);
void runner_release(Runner *runner);

// Replaces `compared` with what has been compared in all runs so far.
void runner_compared(const Runner *runner, Compared *compared);

// Adds the files that the workloads write to the identity of a tuning. The hash is unchanged if the
// workloads write none.
Hash runner_hash_written(const Runner *runner, Hash hash);

// Returns how many workers may race at once without running out of memory.
int runner_workers(const Runner *runner);

// Returns the seconds that it takes to run each workload once.
double runner_seconds(const Runner *runner);

// Runs each workload once, up to the first that misbehaves. The limits are multiplied by `slack`.
bool runner_try(const Runner *runner, const Executable *executable, double slack, Fault *fault,
                Error *error);

// Does the same in a worker's view, for a candidate whose speed does not matter.
bool runner_try_on_worker(const Runner *runner, int worker, const Executable *executable,
                          Fault *fault, Error *error);

// Runs one workload in a worker's view, and finds the peak of its memory in bytes.
bool runner_peak(const Runner *runner, int worker, const Executable *executable, int workload,
                 double *peak, Fault *fault, Error *error);

// Returns a run that has not begun, with a candidate's limits. The caller releases it.
Run runner_make_run(const Runner *runner, const View *view, const Executable *executable,
                    int workload);

// Judges a finished run by its reference and by the files that it has written. The baseline may be
// run in the same view for that, which replaces the run's files.
bool runner_judge(const Runner *runner, const Run *run, Fault *fault, Error *error);

// Does the same, but fails if the baseline now misbehaves too, as it does once an input is edited.
bool runner_judge_candidate(const Runner *runner, const Run *run, Fault *fault, Error *error);

// The first runs (calibrate.c)

// Runs each workload twice, to take its reference, to check that it repeats itself, and to choose
// the method. `other`, if not NULL, is a second command that must behave alike and also bears on
// the method. Fails with ERROR_PROJECT if a workload cannot be used. `baseline` must last as long
// as the runner runs anything.
bool runner_calibrate(Runner *runner, const Executable *baseline, const Executable *other,
                      Error *error);

// Tells the user which method was chosen and why, and if there is no output to compare.
void runner_announce(const Runner *runner);

// Pairs of runs (pair_run.c)

typedef enum {
    COST_SOURCE_CLOCK,
    COST_SOURCE_METRIC,
    COST_SOURCE_METER,
    COST_SOURCE_MEMORY
} CostSource;

// How a pair is run, and where its costs come from.
typedef struct {
    Method method;
    CostSource cost_source;
    // If not 0, every workload is run this many times, and each side costs what its worst run does.
    int worst_of;
} MeasureMode;

// Two executables in a worker's views. Paired runs must be started from that worker's thread.
typedef struct {
    const Runner *runner;
    const Executable *sides[2];
    MeasureMode mode;
    int worker;
    Random random;
    pid_t sampled_processes[2]; // of each side's latest run
    double memory_growth[2];    // each side's greatest ratio of a run's peak to its reference's
} PairRun;

// Returns a source of pairs, which points to `pair_run`.
PairSource pair_run_source(PairRun *pair_run);

// Measures B against A for a reported figure, while nothing else runs. `timings` may be NULL.
bool runner_measure(const Runner *runner, const Executable *a, const Executable *b,
                    MeasureMode mode, StopRule stop_rule, Comparison *comparison, Timings *timings,
                    Error *error);
