// Runs one simple compile (see call_split) under its plan, with no guard: those are in guard/.
//
// Many plans are more arguments to the compiler. One that works on the bitcode takes three steps:
// clang's front end writes it, honecc-passes changes it, and clang generates the code. One with
// decisions below the file goes as pieces.h says.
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
    const char *plain;   // what the user's own compile has made; may be NULL
} Workplace;

typedef struct {
    bool succeeded;
    int status;      // of the last tool that was run
    bool stale;      // some functions no longer fit the profile, and were compiled without it
    bool lapsed;     // some functions that have decisions have changed
    double spared;   // the seconds that stages from the shelf once took
    double checking; // the seconds of a compile that were the guards'
    Buffer printed;  // the tools' diagnostics
    Exclusions exclusions;
} Applied;

// Why it has failed: the first line that speaks of an error, else the first of all. The caller
// frees it.
char *applied_complaint(const Applied *applied);
void applied_release(Applied *applied);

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
