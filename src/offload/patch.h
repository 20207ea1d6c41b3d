// A patch to the user's sources, which is the result of `omp fix` and of `omp tune`.
#pragma once

#include "offload/project.h"

// Starts as {0}.
typedef struct {
    Buffer diff;
    Strings changes, dropped; // described in words
    Trace before;             // only its sums are kept
    Trace after;              // its lines are those of the user's files
    Strings reasons;          // for each site of `after`, why it is left alone; or ""
    char *obstacle;           // why no change at all is possible, or NULL
    Interval interval;        // the gain in time; all 0 if it was not measured
    Rounds shown;
    Compared compared;
    SearchSummary search; // its times count from the start of the search
    bool applied, out_of_time;
} Patch;

typedef struct {
    Project *project;
    const Request *request;
    double deadline;
    bool applies; // the patch is applied to the sources
} PatchOptions;

bool patch_fix(const PatchOptions *options, Patch *patch, Error *error);
bool patch_tune(const PatchOptions *options, Patch *patch, Error *error);

// The last step of patch_fix and patch_tune. Makes the diff, and applies it if that was asked for.
bool patch_finish(const PatchOptions *options, const OffloadProject *project,
                  const SourceBuffers *buffers, const Comparison *comparison, Patch *patch,
                  Error *error);
void patch_release(Patch *patch);
