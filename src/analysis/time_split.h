// Splits the baseline's time into the program's own code, the allocator, other libraries, other
// programs, the kernel and waiting.
//
// Most users may not sample the kernel. So the kernel's own account of the runs gives its share,
// and the samples divide the rest.
#pragma once

#include "measure/time_split.h"
#include "project/builder.h"
#include "workload/sampler.h"

// `samples` are of the baseline. Nothing is known of workloads that are too short.
TimeSplit time_split_find(Builder *builder, const Samples *samples);
