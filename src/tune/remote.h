// Runs the search's races on a cluster. The coordinator sends two recipes; a worker, which has its
// own build and baseline, builds both and times them against each other. Only ratios come back, so
// workers may differ in speed.
//
// A task and its answer are JSON:
//
//   {"tuning": HASH, "noise": [SQUARES, FREEDOM], "parted": BOOL, "seen": [HASH…],
//    "sides": [{"point": TEXT, "recipe": TEXT, "decisions": N}, …]}      "" is the baseline's
//    recipe
//   {"sides": [{"binary": HASH, "failed": BOOL, "effort": TIMES_THE_BASELINES}, …], "seconds": S,
//    "opening": THE_WORKERS_SETUP_SECONDS_IN_ITS_FIRST_ANSWER,
//    "pairs": [{"costs": [A, B], "seconds": S, "shares": [[…], […]], "fault": N, "faulty": SIDE}…]}
//
// The answer holds no verdict: the coordinator judges the pairs again.
#pragma once

#include "tune/internal.h"

#define TUNING_TRADE "tune"

// Fails if the workers would lack a source of the build, and the user has sent nothing more. The
// builder is open.
bool remote_check(const Tuning *tuning, Error *error);

// Does what search_run does, on the cluster.
bool remote_search(Tuning *tuning, Error *error);

// Adds what must be alike on the coordinator and on a worker, as alternating names and texts.
void remote_describe(const Builder *builder, Strings *traits);

typedef struct RemoteWorker RemoteWorker;

// Takes ownership of the request, which is made from the coordinator's settings.
RemoteWorker *remote_worker_open(Request request, const Strings *manifest, Error *error);
bool remote_worker_serve(RemoteWorker *remote_worker, const Buffer *task, Buffer *answer,
                         Error *error);
void remote_worker_close(RemoteWorker *remote_worker);
