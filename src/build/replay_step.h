// Runs one recorded step again, on other inputs and with its output elsewhere.
//
// It runs in the same folder and with the source spelt the same way, since both end up in objects,
// and it writes nothing in the user's tree.
#pragma once

#include "build/graph.h"
#include "compile/apply.h"
#include "process/process.h"

// How far a compile goes: see guard_apply, apply_outline, apply_front_end and apply_counts.
typedef enum { EXTENT_ALL, EXTENT_OUTLINE, EXTENT_FRONT_END, EXTENT_COUNTS } Extent;

typedef struct {
    const Node *node;
    Plan *plan;
    const char *const *inputs; // for each of the step's inputs; NULL to use the recorded file
    const char *folder;        // scratch, for this run alone
    const char *output;        // in that folder
    const char *listing;       // where a compile lists the files that it read, or NULL
    ProcessLimits limits;
    const char *cache;       // as in a CompileContext
    Buffer *sites;           // receives the listing of sites; may be NULL
    LinkReport *link_report; // as in a CompileContext
    bool lists_only;         // as in a CompileContext
    Extent extent;
    char **diagnostic; // receives why the step failed, which the caller frees; may be NULL
    const char *plain; // as in a CompileContext
    int jobs;          // as in a CompileContext
} StepReplay;

// What the step printed is not kept. The caller releases `result`.
bool replay_step(const StepReplay *request, CompileResult *result, Error *error);
