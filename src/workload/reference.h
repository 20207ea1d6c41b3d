// Keeps what the baseline's first run of a workload did, and judges later runs against that.
#pragma once

#include "stats/compare.h"
#include "workload/run.h"

typedef struct {
    char *folder; // holds the run's standard output, and a copy of each output that it wrote
    int status;
    int repeats; // see Run
    double seconds;
    double waiting_seconds; // the part of a run in which none of its threads could run
    double peak;            // bytes of memory; see Outcome
    MetricReading metric_reading;
    ProcessLimits limits; // for a candidate; see run_limits.h
} Reference;

// Takes the status, the metric and the outputs of a finished run. `reference->folder` must be set.
bool reference_keep(Reference *reference, const Run *run, Error *error);

bool reference_has_output(const Reference *reference, int output);

// Returns whether --ignore leaves nothing of the standard output and the other outputs.
bool reference_is_blank(const Reference *reference, const Workloads *workloads);
Hash reference_hash(const Reference *reference, const Workloads *workloads);

// Adds to `hash` what is run and how it is judged. honecc does not know the workloads' inputs, so
// their output stands for the inputs if it must be the same byte for byte.
Hash workloads_hash(Hash hash, const Workloads *workloads, const Reference *references);

// Leaves `fault` untouched if the run has behaved as the reference did. Files that no --output
// names are judged by written_files.h.
void run_judge(const Run *run, const Reference *reference, Fault *fault);

// Puts a difference in the output called `name` into the fault's detail.
void fault_describe_difference(Fault *fault, const char *name, const Difference *difference);
