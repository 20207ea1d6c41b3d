// Takes a captured launch's source through all steps up to the analysis that variants are made
// from.
#pragma once

#include "opencl/devices.h"
#include "opencl/kernel/analysis.h"

// Fails with ERROR_PROJECT for a kernel that must not be tuned. The caller releases `analysis` even
// after a failure.
bool kernel_read(const Capture *capture, const Device *device, KernelAnalysis *analysis,
                 Error *error);
