// Compiles the partitions of one call, on as many threads as its context has `jobs`.
#pragma once

#include "compile/invoke.h"

// Compiles the partition `index`, and adds its objects. `task` has a result and a scratch folder of
// its own, and the call's cache.
typedef bool PartitionWork(const ToolInvocation *task, const void *context, int index,
                           Strings *objects, Error *error);

// The partitions should be numbered from the largest. Their objects and diagnostics are added in
// that order, so they do not depend on the number of threads.
bool parallel_compile(const ToolInvocation *task, int count, PartitionWork *work,
                      const void *context, Strings *objects, Error *error);
