// The workloads as the user has described them: what to run, and what counts as the same behaviour.
#pragma once

#include "measure/energy.h"
#include "measure/metric.h"
#include "workload/output_match.h"

enum { MOST_OUTPUTS = 64 };

#define KIND_SERVER "server"

// How the two sides of a pair are timed; runner.h explains the methods.
typedef enum { METHOD_AUTOMATIC, METHOD_PAIRED, METHOD_ALTERNATING, METHOD_INTERLEAVED } Method;

const char *method_name(Method method);

// Returns METHOD_AUTOMATIC for an unknown name, or for NULL. Case does not matter.
Method method_named(const char *name);

typedef struct {
    Strings commands;
    Strings outputs;     // files that the commands must write, the same each time
    const char *prepare; // an untimed command before each run, or NULL
    const char *serve;   // the server of which the commands are clients, or NULL
    const char *ready;   // succeeds once that server is ready; NULL to wait until it listens
    bool statuses[256];  // the exit statuses that a valid run may have
    OutputMatch output_match;
    Method method;
    bool untimed;         // only the behaviour of the runs matters
    bool measures_memory; // the outcome of each run has its `peak`
    bool may_repeat;      // only the mean time of a run matters, so a short one may be repeated
    Metric metric;
    Meter meter;
    bool metered;     // the meter is open
    const char *kind; // a name from the table in kinds.c, or NULL for the default
} Workloads;

void workloads_release(Workloads *workloads);
