// The space of a captured launch, made from its kernel's source, and the variant of each point.
#pragma once

#include "opencl/kernel/analysis.h"
#include "opencl/subject.h"

typedef struct {
    // The caller sets these.
    const KernelAnalysis *analysis;
    const DeviceClient *client;
    const bool *steady;      // for each argument: it had one value in all launches
    const Strings *previous; // the decisions of the previous recipe, or NULL

    Space space;
    struct KernelKnob *targets; // for each knob
    Point *presets;
    int preset_count;
    Point previous_point;
} KernelSpace;

// The setting points into the kernel space.
KernelSetting kernel_space_make(KernelSpace *kernel);
void kernel_space_release(KernelSpace *kernel);
