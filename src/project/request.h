// What a user asks of a tuning or a verification.
#pragma once

#include "cluster/engine.h"
#include "goal/limit.h"
#include "project/result.h"
#include "recipe/recipe.h"
#include "search/search.h"
#include "workload/written_files.h"

// The bits of `allowed`, one for each word of --allow.
enum {
    ALLOW_NATIVE = 1 << 0,
    ALLOW_OTHER_COMPILER = 1 << 1,
    ALLOW_FAST_MATH = 1 << 2,
    ALLOW_ROUNDING = 1 << 3
};

typedef struct {
    char *build;
    const char *clean, *check; // may be NULL
    char *rebuild_hint;        // the build as the user would type it, if not `build`; or NULL
    Workloads workloads;
    char *recipe;  // the recipe's folder, as an absolute path
    char *names;   // the folder that the recipe's names of files start from
    double budget; // seconds; may be INFINITY
    int evals;     // 0 for no limit
    int jobs;
    uint64_t seed;
    const Strategy *strategy;
    unsigned allowed;
    bool no_experience; // neither reads experience nor adds to it
    Goal goal;
    const char *model; // NULL for honecc's own
    Strings artifacts; // the files whose size counts; empty for all that are tuned
    Limit limits[MOST_BOUNDS];
    int limit_count;
    ClusterOptions cluster;
} Request;

void request_release(Request *request);

void request_set_recipe(Request *request, const char *folder);

// Completes a request that is to be measured, once its goal is known. Adds the goal's default
// limit, checks that there is a workload where one is needed, and opens the energy meter.
bool request_complete(Request *request, Error *error);

// Returns the kind of cost that the goal lowers.
CostKind request_cost_kind(const Request *request);

bool request_allows_rounding(const Request *request);

// Returns the build command as the user would type it.
const char *request_typed_build(const Request *request);

// These bits say what the goal and the limits ask of a candidate.
typedef enum { AIM_SPEED = 1 << 0, AIM_SIZE = 1 << 1, AIM_COMPILE_TIME = 1 << 2 } Aim;
unsigned request_aims(const Request *request);
