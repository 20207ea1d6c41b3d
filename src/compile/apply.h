// Runs one simple call (see call_split) under its plan. The launcher and the tuner both compile
// through here, so what was measured is what ships.
//
// Most plans are more arguments to the compiler. One that edits the pipeline takes three steps:
// clang's front end writes bitcode, honecc-passes runs the edited pipeline, and clang generates the
// code. One with decisions below the file goes as pieces.h says.
#pragma once

#include "base/process.h"
#include "compile/pipeline.h"
#include "compile/plan.h"

typedef struct {
    Job how;             // the pattern for each job; its argv and errors are ignored
    const char *scratch; // a folder for this call alone
    const char *shelf;   // where stages are kept for later calls (stage.h); may be NULL
    Buffer *listing;     // takes the sites (base/site.h) of a module that is split; may be NULL
    bool lists_only;     // stop there, and do not succeed
} Workplace;

typedef struct {
    bool succeeded;
    int status;     // of the last tool that was run
    bool stale;     // some functions no longer fit the profile, and were compiled without it
    bool lapsed;    // some functions that have decisions have changed
    double spared;  // the seconds that stages from the shelf once took
    Buffer printed; // the compiler's diagnostics, without those that the plan caused
} Applied;

// A failing compiler is no error, but `succeeded` is false.
bool apply_plan(const Call *call, const Plan *plan, const Workplace *place, Applied *applied,
                Error *error);

// The pipeline that clang would run for this compile under this plan, unedited; it is empty if
// clang does not tell.
bool apply_ask_pipeline(const Call *call, const Plan *plan, const Workplace *place, Pass *pipeline,
                        Error *error);

// Writes the bitcode that no pass has touched, in place of the object.
bool apply_front_end(const Call *call, const Plan *plan, const Workplace *place, Applied *applied,
                     Error *error);

// Adds the sites of this compile as the front end makes them now, with their source lines, to the
// workplace's listing.
bool apply_outline(const Call *call, const Plan *plan, const Workplace *place, Applied *applied,
                   Error *error);
