// Finds out all that the search of a build needs to know beforehand, one analysis after another.
// The goal and the limits decide which of them run.
#pragma once

#include "analysis/pass_orders.h"
#include "analysis/similar_programs.h"
#include "analysis/site_profile.h"
#include "analysis/time_split.h"
#include "util/budget.h"

// The results. That of an analysis which has not run stays {0}.
typedef struct {
    Profile profiles[COMPILER_COUNT];
    Samples samples; // of the baseline
    TimeSplit time_split;
    HotFiles hot_files;
    HotFunctions hot_functions;
    Profile context_profile;
    SiteProfile site_profile;
    SimilarPrograms similar_programs;
    Advice advice;
    Recipe calls; // the decisions that KNOB_CALLS stands for
} Analyses;

typedef struct {
    Builder *builder;        // it is told which sources the workloads do not run
    Hash tuning;             // results are stored under this identity, for a resumed tuning
    const Recipes *previous; // all that the recipe's folder holds
    Adviser *adviser;        // open already if the user has named a model; closed afterwards
} AnalysisInputs;

// Each analysis is a phase of the budget. Fails with ERROR_DEADLINE if the whole budget runs out
// in one that cannot stop early. `results` starts as {0}, and must be released after a failure too.
bool analyses_run(const AnalysisInputs *inputs, Budget *budget, Analyses *results, Error *error);
void analyses_release(Analyses *results);
