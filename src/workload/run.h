// One run of a workload in a view.
//
// This module does what every run needs: it resets the view, reads the energy meter, and finds what
// the run has printed and written. Which processes make up the run is left to its WorkloadKind.
#pragma once

#include "util/hash.h"
#include "workload/file_changes.h"
#include "workload/view.h"
#include "workload/workloads.h"

typedef struct Run Run;

// A way of running a program. Each kind has one file, and one row in kinds.c.
typedef struct {
    const char *name;
    // Starts the timed work, and returns without waiting for it.
    bool (*start)(Run *run, Error *error);
    // Waits for the timed work, and sets `run->outcome` and `run->profiled`.
    bool (*finish)(Run *run, Error *error);
    // Returns the seconds that a finished run is charged under this method.
    double (*cost)(const Run *run, Method method);
} WorkloadKind;

struct Run {
    const WorkloadKind *kind;
    const Workloads *workloads;
    int workload; // an index into `workloads->commands`
    const View *view;
    const Executable *executable;
    Job job;                // the limits of its processes, and whether they are watched or pinned
    const Strings *tracked; // see file_changes.h
    bool metered;
    int repeats; // how often a short command is run in a row; 0 or 1 for once

    // A status other than 0 here becomes the outcome of the run, which is then not started.
    Outcome preparation;

    // The kind sets these.
    Process process;
    Outcome outcome;
    pid_t profiled; // the descendants of this process are the program; it has ended

    double joules;                    // if the run is metered
    Hash output_stamps[MOST_OUTPUTS]; // from before the run
    FileStates files_before;
};

void run_release(Run *run);

const char *run_command(const Run *run);

// These are the steps of a run, in order. They are separate so that both sides of a pair can be
// prepared first, and then start at the same moment.
bool run_prepare(Run *run, Error *error);
bool run_start(Run *run, Error *error);
bool run_finish(Run *run, Error *error);

// Takes all three steps, and reads the meter if the run is metered.
bool run_once(Run *run, Error *error);

// A kind starts its shell command with this, as `run->process`.
bool run_spawn_timed(Run *run, const char *command, Error *error);

// An output is an index into `workloads->outputs`, or this.
enum { STANDARD_OUTPUT = -1 };

// Returns the path of an output of a finished run, or NULL if the run has not written it. The
// caller frees the path.
char *run_written_output(const Run *run, int output);

// Lists the files that a finished run has written or deleted, except those of --output.
void run_changes(const Run *run, FileStates *changes);

// Reads the metric from the run's standard output, or else from its standard error.
MetricReading run_metric(const Run *run);

// Adds the end of the run's standard error to an error.
void run_quote(const Run *run, Error *error);
