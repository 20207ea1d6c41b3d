// The state of one tuning, shared by tune.c, which searches, and closing.c, which ships the winner.
#pragma once

#include "program/choices.h"
#include "program/earlier.h"
#include "program/hindsight.h"
#include "program/scales.h"
#include "search/search.h"

typedef struct {
    const Request *request;
    double started, deadline;
    Hash identity; // of all that its measurements depend on
    Earlier earlier;
    Baseline baseline;
    Factory factory;
    Profile profiles[FAMILY_COUNT];
    Heat heat;
    Survey survey;
    Adviser adviser; // open until it has given its advice, if the strategy takes any
    Advice advice;
    Hindsight hindsight;
    Recipe calls;
    Choices choices;
    Scales scales;
    Random *orders; // for each worker: which side goes first
    Subject subject;
    Search search;
    Labour labour;
    int winner; // the trial whose recipe was written, or BASELINE
} Tuning;

void tuning_release(Tuning *tuning);

// Makes a recipe with so many decisions runnable for the scales. It needs only the factory, the
// profiles and the scales.
bool tuning_build(Tuning *tuning, const Recipe *recipe, int decisions, Built *built, Error *error);

// The seconds to keep for closing_run, if a build like this one wins.
double closing_seconds(const Tuning *tuning, const Built *winner);

// Takes the best trial that passes the user's own build, the check and the confirmation, and
// writes its recipe. If there is none, the recipe's folder is left as it was.
bool closing_run(Tuning *tuning, Result *result, Error *error);
