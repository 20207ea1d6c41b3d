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
    bool has_offsets;        // some launches have a global offset
    bool counts_candidates;  // the search is limited by their number, and not by time

    Space space;
    char *restriction;          // a clause on what cannot be tried and why, or NULL
    struct KernelKnob *targets; // for each knob
    Point *presets;
    int preset_count;
    Point previous_point;
} KernelSpace;

// The setting points into the kernel space.
KernelSetting kernel_space_make(KernelSpace *kernel);

// Makes the point's variant for launches of any size, without the decisions that rest on the
// buffers' sizes. Its integer constants are left for the layer to specialise. Returns false if no
// decision is left.
bool kernel_space_generalise(const KernelSpace *kernel, const Point *point, Variant *variant);
void kernel_space_release(KernelSpace *kernel);
