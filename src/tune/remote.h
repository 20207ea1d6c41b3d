// A tuning on a cluster. The envoy, at home, turns the search's race tasks into tasks. A remote
// worker, in a worker's daemon, has a build and a baseline of its own, and races two recipes
// against each other. So only ratios from one machine come home, and machines of unequal speed can
// be pooled.
//
// A task and its answer are JSON:
//
//   {"tuning": HASH, "noise": [SQUARES, FREEDOM], "parted": BOOL, "seen": [HASH…],
//    "sides": [{"point": TEXT, "recipe": TEXT, "decisions": N}, …]}      "" is the baseline's
//    recipe
//   {"sides": [{"binary": HASH, "failed": BOOL, "effort": TIMES_THE_BASELINES}, …], "seconds": S,
//    "opening": THE_OUTPOSTS_SECONDS_IN_ITS_FIRST_ANSWER,
//    "pairs": [{"costs": [A, B], "seconds": S, "shares": [[…], […]], "fault": N, "faulty": SIDE}…]}
//
// The answer holds no verdict: home's referee judges the pairs again.
#pragma once

#include "tune/internal.h"

#define TUNING_TRADE "tune"

// Fails if the workers would lack a source of the build, and the user has sent nothing more. The
// builder is open.
bool remote_check(const Tuning *tuning, Error *error);

// As search_run.
bool remote_search(Tuning *tuning, Error *error);

// Adds what must be alike at home and on a worker, as names and texts by turns.
void remote_describe(const Builder *builder, Strings *traits);

typedef struct RemoteWorker RemoteWorker;

// Takes over the request, which is made of the brief's settings.
RemoteWorker *remote_worker_open(Request request, const Strings *manifest, Error *error);
bool remote_worker_serve(RemoteWorker *remote_worker, const Buffer *task, Buffer *answer,
                         Error *error);
void remote_worker_close(RemoteWorker *remote_worker);
