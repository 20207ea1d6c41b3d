// What `omp fix` and `omp tune` give.
#pragma once

#include "offload/project.h"

// Starts as {0}.
typedef struct {
    Buffer diff;
    Strings changes, dropped; // in words
    Trace before,
        after; // the first has only its sums; the second's lines are those of the user's files
    Strings reasons;        // for each of its flows, why it is left alone; or ""
    char *obstacle;         // to any change, or NULL
    double gain, low, high; // in time; all 0 if it was not measured
    Rounds shown;
    Compared compared;
    SearchStats search_stats;
    Improvements improvements; // their times count from the start of the search
    bool applied, out_of_time;
} Patch;

typedef struct {
    Project *project;
    const Request *request;
    double deadline;
    bool applies;
} PatchOptions;

bool patch_fix(const PatchOptions *patch_options, Patch *patch, Error *error);
bool patch_tune(const PatchOptions *patch_options, Patch *patch, Error *error);
// For those two: makes the diff, and applies it if that was asked for.
bool patch_finish(const PatchOptions *patch_options, const OffloadProject *offload_project,
                  const SourceBuffers *source_buffers, const Comparison *verdict, Patch *patch,
                  Error *error);
void patch_release(Patch *patch);
