// Measures the effects of single decisions on a program's hot functions and loops, for the model
// that ranks such decisions (experience/site_model.h). A survey writes no recipe.
//
// Every candidate is the build with PGO and LTO, with one decision in each hot function. Samples
// show what each decision has saved. Decisions are drawn by the knobs' priorities, and never by the
// model, so that a survey can also judge the model.
#pragma once

#include "project/result.h"
#include "tune/internal.h"

// Runs until the budget or --evals is used up, and adds the effects to the user's experience. It
// skips those that an earlier survey of the same program has measured.
bool survey_run(Tuning *tuning, SurveyResult *result, Error *error);
