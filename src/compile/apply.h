// Runs one simple call (see call_split) under its plan. The launcher and the tuner both compile
// through here, so what was measured is what ships.
//
// Most plans are more arguments to clang. One that edits the pipeline takes three steps: clang's
// front end writes bitcode, honecc-passes runs the edited pipeline, and clang generates the code.
#pragma once

#include "base/process.h"
#include "compile/pipeline.h"
#include "compile/plan.h"

typedef struct {
    bool succeeded;
    bool stale;     // some functions no longer fit the profile, and were compiled without it
    Buffer printed; // the compiler's diagnostics, without those that the plan caused
} Applied;

// `how` is the pattern for each job; its argv and errors are ignored. `scratch` is a folder for
// this call alone. A failing compiler is no error, but `succeeded` is false.
bool apply_plan(const Call *call, const Plan *plan, const Job *how, const char *scratch,
                Applied *applied, Error *error);

// The pipeline that clang would run for this compile under this plan, unedited.
bool apply_ask_pipeline(const Call *call, const Plan *plan, const Job *how, Pass *pipeline,
                        Error *error);
