// What `omp fix` and `omp tune` give.
#pragma once

#include "offload/workshop.h"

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
    Tally tally;
    Milestones milestones; // their times count from the start of the search
    bool applied, out_of_time;
} Patch;

typedef struct {
    Project *project;
    const Request *request;
    double deadline;
    bool applies;
} Errand;

bool patch_fix(const Errand *errand, Patch *patch, Error *error);
bool patch_tune(const Errand *errand, Patch *patch, Error *error);
// For those two: makes the diff, and applies it if that was asked for.
bool patch_finish(const Errand *errand, const Workshop *workshop, const Drafts *drafts,
                  const Verdict *verdict, Patch *patch, Error *error);
void patch_release(Patch *patch);
