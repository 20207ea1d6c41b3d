// What the control groups of this process allow. A container or a batch job may show all of its
// host's cores and memory, and the limit may stand in any group above its own.
#pragma once

// Each is INFINITY if there is no limit.
double cgroup_cores(void);
double cgroup_memory(void);
