// Runs one recorded step again, on other inputs and with its output elsewhere.
//
// It runs in the same folder and with the source spelt the same way, since both end up in objects,
// and it writes nothing in the user's tree.
#pragma once

#include "base/process.h"
#include "build/recording.h"
#include "compile/plan.h"

typedef struct {
    const Node *node;
    const Plan *plan;
    const char *const *inputs; // for each of the step's; NULL for the one that the build used
    const char *folder;        // scratch, for this run alone
    const char *output;        // in that folder
    const char *listing;       // where a compile lists the files that it read, or NULL
    Limits limits;
} Rerun;

bool rerun_step(const Rerun *rerun, bool *succeeded, Error *error);
