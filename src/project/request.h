// What a user asks of a tuning or a verification.
#pragma once

#include "cluster/engine.h"
#include "goal/goal.h"
#include "optimise/allowance.h"
#include "project/result.h"
#include "recipe/recipe.h"
#include "search/search.h"
#include "workload/written_files.h"

typedef struct {
    char *build;
    const char *clean, *check; // may be NULL
    char *rebuild_hint;        // the build as the user would type it, if not `build`; or NULL
    Workloads workloads;
    char *recipe;  // the recipe's folder, as an absolute path
    char *names;   // the folder that the recipe's names of files start from
    double budget; // seconds; may be INFINITY
    bool has_default_budget;
    int evals; // 0 for no limit
    int jobs;
    uint64_t seed;
    Strategy strategy;
    unsigned allowed;   // see optimise/allowance.h
    bool no_experience; // neither reads experience nor adds to it
    bool is_survey;     // see tune/survey.h
    const Goal *goal;
    const char *model; // NULL for honecc's own
    Strings artifacts; // the files whose size counts; empty for all that are tuned
    Limit limits[MOST_LIMITS];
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

// Returns the seconds that the first runs of the workloads may take.
double request_study_seconds(const Request *request);

bool request_allows_rounding(const Request *request);

// Returns the build command as the user would type it.
const char *request_typed_build(const Request *request);

// Whether one of the limits has a kind of cost that passes the test.
bool request_has_limit(const Request *request, bool (*test)(CostKind));

// Whether the goal or one of the limits has a kind of cost that passes the test.
bool request_has_cost(const Request *request, bool (*test)(CostKind));

// Whether neither the goal nor a limit concerns bytes or the time of the build.
bool request_is_only_for_speed(const Request *request);

// The goal's class, and those that the limits bring in, each once and in the order of `goals`.
typedef struct {
    const GoalClass *items[1 + MOST_LIMITS];
    int count;
} GoalClasses;

GoalClasses request_classes(const Request *request);
bool request_has_class(const Request *request, const GoalClass *class);

// Whether the goal or a limit needs this analysis, which is one of the ANALYSIS_ bits.
bool request_needs(const Request *request, unsigned analysis);
