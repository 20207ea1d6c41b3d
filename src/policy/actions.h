// Builds action spaces, which are ways to cut clang's pipeline into the steps of a pass order
// (recipe/pass_order.h).
//
// Each space begins with STOP, whose text is empty, and `all`.
#pragma once

#include "compile/pass_order.h"

typedef enum { SPACE_MANUAL, SPACE_ODG, SPACE_INST_MIN, SPACE_MICOMP, SPACE_COUNT } ActionSpace;

enum { ACTION_ALL = 1 };

extern const char *const space_names[SPACE_COUNT + 1];

// Each action is a run of passes that do one job.
void actions_by_role(const PassOrder *pass_order, Strings *actions);

// These two use the graph of which pass follows which. An action is a walk from one of the most
// connected passes to the next, or one of five clusters.
void actions_by_walks(const PassOrder *pass_order, Strings *actions);
void actions_by_clusters(const PassOrder *pass_order, Strings *actions);

// Each action is a run that starts at the first place, or at one that `starts` marks.
void actions_by_cuts(const PassOrder *pass_order, const bool *starts, Strings *actions);

// Returns the step that runs the places from `first` to `last`. The caller frees it.
char *actions_run(const PassOrder *pass_order, int first, int last);
