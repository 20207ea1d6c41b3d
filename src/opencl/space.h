// The space of a captured launch, made from its kernel's source, and the variant of each point.
#pragma once

#include "opencl/kernel/analysis.h"
#include "opencl/subject.h"

// Starts with the first four.
typedef struct {
    const KernelAnalysis *kernel_analysis;
    const DeviceClient *device_client;
    const bool *steady;     // for each argument: it had one value in all launches
    const Strings *earlier; // the decisions of an earlier recipe, or NULL
    Space space;
    struct KnobTarget *meanings; // for each knob
    Point *stock;
    int stock_count;
    Point earlier_point;
} KernelSpace;

// The field points into the menu.
KernelSetting kernel_space_make(KernelSpace *kernel_space);
void kernel_space_release(KernelSpace *kernel_space);
