// Turns settings into what the subcommands work with, checking each value.
#pragma once

#include "cli/options.h"
#include "opencl/options.h"
#include "project/request.h"
#include "simulate/simulate.h"

// All but the commands themselves.
bool requests_workloads(const Settings *settings, Workloads *workloads, Error *error);

// Leaves `seconds` as it is if there is no --budget.
bool requests_budget(const Settings *settings, double *seconds, Error *error);

// Whether the settings name a build and a workload.
bool requests_are_complete(const Settings *settings);

// The request points into `settings`. It needs a workload only if it `runs`, and not for size.
bool requests_request(const Settings *settings, bool runs, Request *request, Error *error);

// The same for a project that offloads.
bool requests_offload(const Settings *settings, Request *request, Error *error);

// All of it that the options say.
bool requests_cl_options(const Settings *settings, ClOptions *cl_options, Error *error);
bool requests_simulation(const Settings *settings, Simulation *simulation, Error *error);
