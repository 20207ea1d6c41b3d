// Reads the limits that control groups put on this process. A container or a batch job may show all
// of its host's cores and memory, and the limit may be set in any group above its own.
#pragma once

// Each returns INFINITY if there is no limit.
double cgroup_cores(void);
double cgroup_memory(void);
