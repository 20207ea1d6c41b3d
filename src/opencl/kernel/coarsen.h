// Works out how one work-item can do the work of several, its lanes, side by side.
//
// Loops and branches that go alike for all lanes are shared. Every other statement that depends on
// the lane is written once for each, with variables of its own, and the device's compiler makes
// vectors of them where they fit. That is an order in which the items could have run anyway.
#pragma once

#include "opencl/kernel/analysis.h"

typedef enum {
    STEP_SHARED,
    STEP_EACH,
    // An `if` that comes before any write, and is expected to go one way for all lanes. Where it
    // does not, each lane runs the whole kernel by itself.
    STEP_EXPECT_TRUE,
    STEP_EXPECT_FALSE,
} LaneStep;

typedef struct {
    bool joined;     // false if the lanes can only run one after the other
    bool guarded;    // some step expects
    LaneStep *steps; // for each node that is a statement
    bool *varies;    // for each node that is a variable
} Coarsening;

// `items` are the lanes along the first two dimensions.
void coarsening_find(const KernelAnalysis *kernel_analysis, const int items[2], Coarsening *lanes);
void coarsening_release(Coarsening *lanes);
