// Turns settings into what the subcommands work with, checking each value.
#pragma once

#include "cli/options.h"
#include "opencl/options.h"
#include "project/request.h"
#include "simulate/simulate.h"

// Reads how the workloads are run and compared, but not their commands.
bool requests_workloads(const Settings *settings, Workloads *workloads, Error *error);

// Leaves `seconds` as it is if there is no --budget.
bool requests_budget(const Settings *settings, double *seconds, Error *error);

// Whether the settings name a build and a workload.
bool requests_are_complete(const Settings *settings);

// The request points into `settings`. A workload is required only if `runs` is set and the goal is
// not size.
bool requests_request(const Settings *settings, bool runs, Request *request, Error *error);

// Reads the request of `omp fix` or `omp tune`.
bool requests_offload(const Settings *settings, Request *request, Error *error);

// Fills in the fields that options decide, and leaves the others alone.
bool requests_cl_options(const Settings *settings, ClOptions *cl_options, Error *error);
bool requests_simulation(const Settings *settings, Simulation *simulation, Error *error);
