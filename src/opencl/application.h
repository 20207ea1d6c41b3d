// Runs the application under the layer: to rank its launches, to capture them, and for the claim.
#pragma once

#include "opencl/options.h"
#include "workload/runner.h"

// One kind of launch.
typedef struct {
    Hash key;
    double seconds, longest;
    int count;
    unsigned digests[MOST_ARGUMENTS];
    bool steady[MOST_ARGUMENTS]; // that argument has had one value
} LaunchStats;

// Starts as {0}.
typedef struct {
    Runner runner;
    char *folder; // for the layer's notes, which a view of the project would swallow
    Executable plain;
    Executable rerun;    // the same for the runner's own use, with notes that no measurement reads
    LaunchStats *usages; // the most expensive first
    int count;
    double seconds; // of them all
} Application;

// Adds the variables that load the layer, as NAME=VALUE. `recipe` is a folder, or NULL.
bool application_environment(const char *recipe, Strings *environment, Error *error);

// Runs it twice, and ranks its launches. The host must be released, whatever happens.
bool application_calibrate(Application *host, const ClOptions *cl_options, Error *error);
void application_release(Application *host);
// Of the files on a kind of launch (opencl/protocol.h). The caller frees it.
char *application_stem(const Application *host, const LaunchStats *usage);
// Runs it once more, for the launches that are wanted.
bool application_capture(const Application *host, Error *error);

// The seconds that the claim takes at the least.
double application_final_seconds(const Application *host);
// Measures it with the recipe in this folder against without, and sets the harvest's basis and
// figures; or its detail, if the recipe must not be kept.
bool application_final_measure(const Application *host, const char *recipe, double seconds,
                               ClResult *result, Error *error);
