// Runs one simple compile (see call_split) under its plan, with no guard: those are in guard/.
//
// Many plans are more arguments to the compiler. One that works on the bitcode takes three steps:
// clang's front end writes it, honecc-passes changes it, and clang generates the code. One with
// decisions below the file goes as partition.h says.
#pragma once

#include "compile/pipeline.h"
#include "compile/plan.h"
#include "process/process.h"

typedef struct {
    Job how;             // the pattern for each job; its argv and errors are ignored
    const char *scratch; // a folder for this call alone
    const char *cache;   // where stages are kept for later calls (cache.h); may be NULL
    Buffer *listing;     // takes the sites (ir/site.h) of a module that is split; may be NULL
    bool lists_only;     // stop there, and do not succeed
    const char *plain;   // what the user's own compile has made; may be NULL
} CompileContext;

typedef struct {
    bool succeeded;
    int status;           // of the last tool that was run
    bool stale;           // some functions no longer fit the profile, and were compiled without it
    bool stale_decisions; // some functions that have decisions have changed
    double spared;        // the seconds that stages from the cache once took
    double checking;      // the seconds of a compile that were the guards'
    Buffer printed;       // the tools' diagnostics
    Exclusions exclusions;
} CompileResult;

// Why it has failed: the first line that speaks of an error, else the first of all. The caller
// frees it.
char *compile_result_diagnostic(const CompileResult *applied);
void compile_result_release(CompileResult *applied);

// A failing compiler is no error, but `succeeded` is false.
bool apply_plan(const CompilerCommand *call, const Plan *plan, const CompileContext *place,
                CompileResult *applied, Error *error);

// The pipeline that clang would run for this compile under this plan, unedited; it is empty if
// clang does not tell.
bool apply_ask_pipeline(const CompilerCommand *call, const Plan *plan, const CompileContext *place,
                        Pass *pipeline, Error *error);

// Writes the bitcode that no pass has touched, in place of the object.
bool apply_front_end(const CompilerCommand *call, const Plan *plan, const CompileContext *place,
                     CompileResult *applied, Error *error);

// Adds the sites of this compile as the front end makes them now, with their source lines, to the
// workplace's listing.
bool apply_outline(const CompilerCommand *call, const Plan *plan, const CompileContext *place,
                   CompileResult *applied, Error *error);
