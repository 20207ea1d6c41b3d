// Runs the application under honecc's OpenCL layer: to rank its launches, to capture them, and to
// measure it with the tuned kernels.
#pragma once

#include "opencl/options.h"
#include "search/confirm.h"
#include "workload/runner.h"

// All launches of one kernel with one range, or with ranges within a factor of two. The key is
// then that of the most expensive range.
typedef struct {
    Hash key;
    double seconds, longest;
    double typical; // the seconds of one launch with that key
    int count;
    bool has_offsets;                 // some of them
    unsigned digests[MOST_ARGUMENTS]; // of the arguments in the latest launch
    bool steady[MOST_ARGUMENTS];      // the argument had one value in all launches
} LaunchStats;

// Starts as {0}.
typedef struct {
    Runner runner;
    char *folder; // for the layer's notes, which would be lost in a view of the project
    Executable plain;
    Executable rerun;   // like `plain`, for the runner's own use; no measurement reads its notes
    LaunchStats *kinds; // the most expensive first
    int count;
    double seconds; // of all launches
} Application;

// Runs the application twice, and ranks its launches. It must be released, whatever happens.
bool application_calibrate(Application *application, const ClOptions *options, Error *error);
void application_release(Application *application);

// Returns the path, without an extension, of the notes on a kind of launch (opencl/protocol.h). The
// caller frees it.
char *application_stem(const Application *application, const LaunchStats *launches);

// Runs the application once, to see where its time goes.
bool application_trace(const Application *application, CallTrace *calls, Error *error);

// Runs the application once more, so that the layer captures the launches that are wanted.
bool application_capture(const Application *application, Error *error);

// Returns the least seconds that application_final_measure takes.
double application_final_seconds(const Application *application);

// Measures the application with and without the recipe in this folder, and sets the result's
// intervals. Sets its basis if the recipe is confirmed, and its detail if not.
bool application_final_measure(const Application *application, const char *recipe, double seconds,
                               ClResult *result, FinalistOutcome *outcome, Error *error);
