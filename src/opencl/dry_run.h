// Finds out whether a variant can be timed on buffers of zeros. The layer relies on such dry runs
// at sizes that no tuning has measured (opencl/device/dry_run.c).
#pragma once

#include "opencl/device_client.h"
#include "opencl/kernel/analysis.h"

// Sets `kinds` to a TunedKernel's `dry_run`, which the caller frees.
bool dry_run_check(DeviceClient *client, const KernelAnalysis *analysis, const Variant *variant,
                   char **kinds, Error *error);
