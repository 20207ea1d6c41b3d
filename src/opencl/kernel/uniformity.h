// Finds what is the same for all work-items of a launch. Anything read from memory counts as
// varying.
#pragma once

#include "opencl/kernel/analysis.h"

// Whether all work-items of a launch meet the same barriers in the same order.
bool uniformity_of_barriers(const KernelAnalysis *analysis);
