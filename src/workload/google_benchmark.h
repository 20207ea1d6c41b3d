// Recognises the output of Google Benchmark, and rewrites the workloads to suit it.
//
// Such a program runs each benchmark for a fixed time, so the cost must come from its table. Each
// benchmark becomes a workload of its own, and a winner may then slow none. Where there are more
// benchmarks than workloads, neighbours share one.
#pragma once

#include "workload/workloads.h"

// `printed` is the standard output of the workload with this index. Sets `changed` if the workloads
// have been rewritten, and must be run anew. Without `splits`, no command changes.
bool google_benchmark_adapt(Workloads *workloads, int index, Mapping printed, bool splits,
                            bool *changed, Error *error);
