// Tunes a build: records it, profiles it, searches, and ships and confirms the winner.
#pragma once

#include "project/project.h"

// `started` is when the budget began, as a time of clock_now(). On a gain the recipe is written and
// the tree holds the tuned build; otherwise both are as they were.
bool tune_build(Project *project, const Request *request, double started, Result *result,
                Error *error);

// Prepares as for a tuning, and then runs a survey (survey.h) in place of the search.
bool tune_survey(Project *project, const Request *request, double started, SurveyResult *result,
                 Error *error);
