// Finds the best variant of one captured launch on one device.
//
// A long launch would allow few candidates, so the search replays only a slice of it: its first
// groups. The winner must then also be right and faster on the whole launch.
#pragma once

#include "opencl/application.h"
#include "opencl/kernel/analysis.h"
#include "recipe/kernels.h"

typedef struct {
    DeviceClient client; // as a caller sets one up; it is not opened
    const LaunchStats *launches;
    const Strings *previous; // the decisions of the previous recipe, or NULL
    SearchOptions options;
} KernelTuning;

// Returns the least seconds that a tuning of these launches needs.
double kernel_tuning_seconds(const Capture *capture, const KernelAnalysis *analysis,
                             const Device *device, const LaunchStats *launches);

// Fills in the result, and `winner` if there is one; it starts as {0}. What keeps the kernel from
// being tuned is no error, but the result's obstacle.
bool kernel_tune(const KernelTuning *tuning, KernelResult *result, TunedKernel *winner,
                 Error *error);
