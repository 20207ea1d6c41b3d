// The state of one tuning, shared by tune.c, which searches, and finalist.c, which ships the
// winner.
#pragma once

#include "analysis/similar_programs.h"
#include "search/search.h"
#include "tune/objective.h"
#include "tune/previous_recipe.h"
#include "tune/space.h"

typedef struct {
    const Request *request;
    double started, deadline;
    Hash identity; // of all that its measurements depend on
    PreviousRecipe earlier;
    Baseline baseline;
    Builder builder;
    Profile profiles[COMPILER_COUNT];
    HotFiles hot_files;
    HotFunctions hot_functions;
    Adviser adviser; // open until it has given its advice, if the strategy takes any
    Advice advice;
    SimilarPrograms similar_programs;
    Recipe calls;
    BuildSpace choices;
    Objective objective;
    Random *orders; // for each worker: which side goes first
    Subject subject;
    Search search;
    ClusterStats cluster_stats;
    int winner; // the trial whose recipe was written, or BASELINE
} Tuning;

void tuning_release(Tuning *tuning);

// Makes a recipe with so many decisions runnable for the scales. It needs only the builder, the
// profiles and the scales.
bool tuning_build(Tuning *tuning, const Recipe *recipe, int decisions, Built *built, Error *error);

// The seconds to keep for finalists_run, if a build like this one wins.
double finalists_seconds(const Tuning *tuning, const Built *winner);

// Takes the best trial that passes the user's own build, the check and the confirmation, and
// writes its recipe. If there is none, the recipe's folder is left as it was.
bool finalists_run(Tuning *tuning, Result *result, Error *error);
