// The state of one tuning. tune.c prepares and searches, remote.c runs the search on a cluster, and
// finalist.c confirms the winner and writes its recipe.
#pragma once

#include "search/search.h"
#include "tune/objective.h"
#include "tune/previous_recipe.h"
#include "tune/space.h"

// The fields are filled in this order.
typedef struct {
    const Request *request;
    Budget budget;
    Adviser adviser; // open from the check of the user's model until the analyses have used it
    PreviousRecipe previous;
    Baseline baseline;
    Builder builder;
    Hash identity; // of all that the measurements depend on
    Analyses analyses;
    BuildSpace build_space;
    Objective objective;
    Random *orders;         // one for each worker, to choose the side that runs first
    Point unguarded_winner; // see unguarded_trials.h; empty if there is none
    Subject subject;
    Search search;
    ClusterStats cluster_stats;
    int winner;          // the trial whose recipe was written, or BASELINE
    Built winning_build; // its `runnable` is an Executable
} Tuning;

// Returns the seconds to keep for finalists_run, if a build like `winner` wins.
double finalists_seconds(const Tuning *tuning, const Built *winner);

// Writes the recipe of the best trial that passes the user's own build, the check and the final
// measurement. If there is none, the recipe's folder is left as it was.
bool finalists_run(Tuning *tuning, Result *result, Error *error);
