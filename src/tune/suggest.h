// Makes a recipe from the models and experience alone. The user's build runs without it and with
// it, and their program never.
//
// For size, a build that links all of its objects gets the decisions of suggest_linked.h. In any
// other, the policy's five orders, -Oz and the user's own flags are each compiled, and the smallest
// object wins; the switches of suggest_knobs.h are then kept where they make it smaller still. The
// other goals take those switches as they are; with none, each file gets the policy's first order.
#pragma once

#include "project/project.h"
#include "tune/suggestion.h"

// A recipe that came from a tuning is never replaced. Afterwards the tree holds the build with the
// new one.
bool suggest_build(Project *project, const Request *request, Suggestion *suggestion, Error *error);
