// Action spaces: ways to cut clang's pipeline into the steps of an order (recipe/pass_order.h).
//
// Each begins with STOP, whose text is empty, and `all`.
#pragma once

#include "compile/pass_order.h"

typedef enum { SPACE_MANUAL, SPACE_ODG, SPACE_INST_MIN, SPACE_MICOMP, SPACE_COUNT } ActionSpace;

enum { ACTION_ALL = 1 };

extern const char *const space_names[SPACE_COUNT + 1];

// Runs of passes that do one job.
void actions_by_role(const PassOrder *ordering, Strings *actions);

// In the graph of which pass follows which: the walks from one of the most connected passes to the
// next, and five clusters.
void actions_by_walks(const PassOrder *ordering, Strings *actions);
void actions_by_clusters(const PassOrder *ordering, Strings *actions);

// Runs that start at the first place, and at each one that is marked.
void actions_by_cuts(const PassOrder *ordering, const bool *starts, Strings *actions);

// The step that runs the places from `first` to `last`. The caller frees it.
char *actions_run(const PassOrder *ordering, int first, int last);
