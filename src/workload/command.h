// One run of a workload in a view, and the judging of what it did against a reference.
#pragma once

#include "measure/energy.h"
#include "measure/metric.h"
#include "stats/compare.h"
#include "util/hash.h"
#include "workload/file_changes.h"
#include "workload/output_match.h"
#include "workload/view.h"

enum { MOST_OUTPUTS = 64 };

typedef enum { METHOD_AUTOMATIC, METHOD_PAIRED, METHOD_ALTERNATING } Method;

const char *method_name(Method method);

// What the user asked to be run, and what counts as the same behaviour.
typedef struct {
    Strings commands;
    Strings outputs;     // files that they must write, and the same each time
    const char *prepare; // before each run, untimed; or NULL
    bool statuses[256];  // that a sound run may end with
    OutputMatch output_match;
    Method method;
    bool untimed; // only their behaviour matters
    Metric metric;
    Meter meter;
    bool metered; // the meter is open
} Workloads;

void workloads_release(Workloads *workloads);

// What the baseline did on one workload.
typedef struct {
    char *folder; // its standard output, and a copy of each output that it wrote
    int status;
    double seconds;
    MetricReading metric_reading; // of the metric
    ProcessLimits limits;         // for a candidate
} Reference;

typedef struct {
    const Workloads *workloads;
    const View *view;
    const Executable *executable;
    int workload;
    Job pattern;            // its limits, and whether it is watched or pinned
    const Strings *tracked; // see file_changes.h

    bool metered;
    Process process;
    Outcome outcome;
    double joules; // if it is metered
    Outcome prepared;
    Hash stamps[MOST_OUTPUTS]; // of the outputs before the run
    FileStates before;
} Run;

void run_release(Run *run);

const char *run_command(const Run *run);

// In this order. Preparing is apart so that both sides of a pair can start at the same moment.
bool run_prepare(Run *run, Error *error);
bool run_start(Run *run, Error *error);
bool run_finish(Run *run, Error *error);
bool run_whole(Run *run, Error *error);

// The files that a finished run has written or deleted, but for those of --output.
void run_changes(const Run *run, FileStates *changes);

// Keeps what a finished run wrote as the reference, in `reference->folder`.
bool run_keep(const Run *run, const Reference *reference, Error *error);
bool reference_has_output(const Reference *reference, int output);
// Whether --ignore leaves nothing of its standard output and its outputs.
bool reference_is_blank(const Reference *reference, const Workloads *workloads);
Hash reference_hash(const Reference *reference, const Workloads *workloads);

// Of what is run and how it is judged. What the workloads have printed, if that must be the same to
// the byte, stands for their inputs, which honecc does not know.
Hash workloads_hash(Hash hash, const Workloads *workloads, const Reference *references);

// Puts a difference in the output called `name` into the fault's detail.
void run_describe(const char *name, const Difference *difference, Fault *fault);

// Leaves `fault` untouched if the run behaved as the reference did. Files that no --output names
// are judged by written_files.h.
void run_judge(const Run *run, const Reference *reference, Fault *fault);

// What the run has printed for the metric, on its standard output or else its standard error.
MetricReading run_metric(const Run *run);

// Adds the end of the run's standard error to an error.
void run_quote(const Run *run, Error *error);
