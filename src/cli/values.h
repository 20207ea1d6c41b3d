// Turns settings into what the subcommands work with, checking each value.
#pragma once

#include "cli/settings.h"
#include "opencl/commission.h"
#include "program/request.h"
#include "recorded/simulate.h"

// All but the commands themselves.
bool values_workloads(const Settings *settings, Workloads *workloads, Error *error);

// Leaves `seconds` as it is if there is no --budget.
bool values_budget(const Settings *settings, double *seconds, Error *error);

// Whether the settings name a build and a workload.
bool values_are_complete(const Settings *settings);

// The request points into `settings`. It needs a workload only if it `runs`, and not for size.
bool values_request(const Settings *settings, bool runs, Request *request, Error *error);

// The same for a project that offloads.
bool values_offload(const Settings *settings, Request *request, Error *error);

// All of it that the options say.
bool values_commission(const Settings *settings, Commission *commission, Error *error);
bool values_simulation(const Settings *settings, Simulation *simulation, Error *error);
