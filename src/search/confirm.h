// Confirms the winner of a tuning on fresh runs.
//
// The search's estimate of its best candidate is flattered by luck, so a gain is reported only from
// a new measurement of one finalist. If the next best were measured whenever that showed no gain,
// one of them would sooner or later pass by chance. So another finalist is tried only after the
// outcomes that the table in confirm.c allows. Builds, kernels, OpenCL applications and offload
// clauses all go through confirm_finalists.
#pragma once

#include "search/state.h"

typedef enum {
    FINALIST_NONE, // there was nothing to measure
    FINALIST_CONFIRMED,
    FINALIST_NOT_SIGNIFICANT, // fresh runs show no gain
    FINALIST_SLOWS_WORKLOAD,
    FINALIST_SLOWER_ALONE, // it gains only while it runs beside the baseline
    FINALIST_INVALID,      // it does not build, fails a check, or behaves differently
    FINALIST_OVER_LIMIT,
    FINALIST_NOT_SMALLER, // its size, which has no noise, shows no gain
    FINALIST_OUTCOME_COUNT,
} FinalistOutcome;

// How a subject produces and measures its finalists. `self` keeps track of the current one.
typedef struct {
    void *self;
    int most; // the number of finalists that may be tried

    // Makes the best remaining finalist ready to be measured, and sets `found` if there is one.
    bool (*prepare)(void *self, bool *found, Error *error);

    bool (*measure)(void *self, FinalistOutcome *outcome, Error *error);

    // Tells the user why a finalist was not confirmed, and keeps it from being prepared again. May
    // be NULL.
    bool (*drop)(void *self, FinalistOutcome outcome, Error *error);
} Finalists;

// Tries finalists until an outcome allows no other. `outcome` is that of the last attempt.
bool confirm_finalists(const Finalists *finalists, FinalistOutcome *outcome, Error *error);

// Tells the user of a finalist whose gain is not significant.
void confirm_note_not_significant(Interval interval);

// Checks a finalist, and measures it against the baseline. `self` is the subject's. An invalid
// finalist gets a comparison with a fault.
typedef bool MeasureFinalist(void *self, const Built *finalist, Comparison *comparison,
                             Error *error);

// The confirmation for a subject whose winner needs only one fresh comparison: each finalist is the
// minimised incumbent. Unless a gain is shown that slows no workload, `winner` is BASELINE and the
// comparison is all 0.
bool confirm_incumbent(Search *search, MeasureFinalist *measure, int *winner,
                       Comparison *comparison, Error *error);
