// The table of the kinds of workload. run.h says what a kind must do.
#pragma once

#include "workload/run.h"

// Returns the kind of this name, or NULL if there is none. A NULL name stands for the default.
const WorkloadKind *workload_kind_find(const char *name);
