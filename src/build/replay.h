// Builds candidates by running the live steps of a recording again, with their outputs in scratch.
//
// A step runs once for each distinct plan and content of its inputs. The cache lasts for one
// tuning, during which the sources are watched, so it cannot go stale.
//
// Several workers may build at once, also the same candidate: they then share its steps.
#pragma once

#include "build/graph.h"
#include "build/sources.h"
#include "compile/invoke.h"
#include "recipe/recipe.h"

#include <pthread.h>

typedef struct {
    const Recording *recording;
    char *folder;
    struct StepOutput *outputs;
    int output_count;
    Index by_key;
    Sources sources;
    double *baseline_seconds; // for each node
    double total_seconds;     // their sum
    char *first_failure;      // the diagnostic of the first step to fail under a recipe, or NULL
    int workers;
    int step_jobs; // the cores that one step may use; more than 1 only while nothing is timed
    pthread_mutex_t lock;
    pthread_cond_t finished;
} Replay;

// What to build. {0} is the baseline.
typedef struct {
    const Recipe *recipe;
    const char *counts;         // to instrument the program: the folder for its profile
    LateCounters late_counters; // to instrument the optimised code instead
    LinkReport *link_report;    // as in a CompileContext, if the link is not in the cache
    Buffer *sites;        // receives the listing of each module that is split, once for each recipe
    bool lists_only;      // such modules stop after their listing, so the build fails
    bool compiles_only;   // only the compiles run that no other worker has begun
    const Strings *flags; // for each node, more flags for its compiler; may be NULL
} BuildRequest;

// What a build made. Starts as {0}.
typedef struct {
    bool failed;
    bool stale;              // some functions do not fit the profile
    Strings paths;           // one for each artifact of the recording
    Hash content;            // the hash of all artifacts
    double seconds;          // how long the steps would take in sequence, with nothing cached
    double reusable_seconds; // the part of that which replay_cache() spares the user's build
    double link_seconds,
        relink_seconds; // the links' part of the time, and what is not reusable of it
    Exclusions exclusions;
    PartitionCode partition_code;
} BuildResult;

void build_result_release(BuildResult *result);

void replay_init(Replay *replay, const Recording *recording, const char *folder, int workers);
void replay_release(Replay *replay);

// Replays the baseline on all workers. `identical` says whether every artifact came out byte for
// byte.
bool replay_verify(Replay *replay, bool *identical, Error *error);

// Builds on the calling thread. A step that fails, hangs or exhausts memory sets `result->failed`.
bool replay_build(Replay *replay, BuildRequest request, BuildResult *result, Error *error);

// Returns the folder of the cache of compile/cache.h. The caller frees it.
char *replay_cache(const Replay *replay);

// Returns the baseline's output of a live node, or NULL.
const char *replay_baseline_output(Replay *replay, int node);
