// The user's build as it is today: recorded, run, and shown to be what the workloads run.
// Tuning and verifying both start here.
#pragma once

#include "project/project.h"
#include "workload/runner.h"

typedef struct {
    Project *project;
    const Request *request;
    Recording recording; // focused on the artifacts that the workloads run
    Strings named;       // the paths of the artifacts whose size counts; empty for all
    Runner runner;
    Executable executable;     // a copy of those artifacts
    Hash content;              // of all those artifacts
    int copies;                // the copies of artifacts made so far, which numbers the next
    double usual[MOST_LIMITS]; // the baseline's cost in the unit of each limit
} Baseline;

// Runs and records the build. Fails if it does, or if it compiles nothing with clang or GCC.
bool baseline_build(Baseline *baseline, Project *project, const Request *request, Error *error);

// Runs the workloads and the check, and finds the artifacts that the workloads depend on.
bool baseline_study(Baseline *baseline, Error *error);

// Runs nothing, and keeps the artifacts that the user has named, or else all.
bool baseline_study_unrun(Baseline *baseline, Error *error);

// Sets the error for a study that has used up the whole budget.
bool baseline_too_slow(const Baseline *baseline, Error *error);
void baseline_release(Baseline *baseline);

// Copies the artifacts as they stand in the tree now, so that later builds cannot touch them.
// `content` is 0 if one is missing.
bool baseline_capture(Baseline *baseline, Executable *executable, Hash *content, Error *error);

// Compares what a recipe has made with the baseline's artifacts, as elf/linked.h does. Returns a
// description of the first difference, which the caller frees, or NULL.
char *baseline_compare(const Baseline *baseline, const Executable *executable,
                       const Recipe *recipe);

// Returns the recipe's `untuned`: the build's compiles and links that it does not list. The caller
// frees it.
char *baseline_list_untuned(const Baseline *baseline, const Recipe *recipe);

// Returns the name that a compile's source has in a recipe. The caller frees it.
char *baseline_source_name(const Baseline *baseline, const Node *node);
