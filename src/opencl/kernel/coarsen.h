// Plans thread coarsening: one work-item does the work of several, called its lanes, side by side.
//
// Loops and branches that are uniform across the lanes are shared. Every other statement that
// depends on the lane is written once for each, with variables of its own, and the device's
// compiler vectorises them where it can. The work-items could have run in that order anyway.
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
    bool guarded;    // some step is STEP_EXPECT_TRUE or STEP_EXPECT_FALSE
    LaneStep *steps; // for each node that is a statement
    bool *varies;    // for each node that is a variable
} Coarsening;

// `items` are the lanes along the first two dimensions.
void coarsening_find(const KernelAnalysis *analysis, const int items[2], Coarsening *lanes);
void coarsening_release(Coarsening *lanes);
