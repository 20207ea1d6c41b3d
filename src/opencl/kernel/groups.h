// Changes the work-groups of a kernel that depends on them. The kernel always sees the
// application's groups, whatever the device runs, so its results cannot change.
//
// Where work-items share nothing, their groups are computed from their global IDs, and the device's
// may have any shape. Where they share local memory or barriers, one group of the device's can do
// several of the application's, each in its own part of local memory.
#pragma once

#include "opencl/kernel/analysis.h"

bool groups_can_be_computed(const KernelAnalysis *analysis, const Range *range);
// Appends the source with each query of a group replaced.
void groups_compute(const KernelAnalysis *analysis, const Range *range, Buffer *text);

// Returns why the kernel's groups cannot be merged, or NULL.
const char *groups_merge_obstacle(const KernelAnalysis *analysis, const Capture *capture);
// Whether the node is a variable in local memory, as opposed to a pointer to some.
bool groups_is_local_variable(const Syntax *node);
// Appends what must stand before a source whose groups of this width are merged by `count`.
// honecc_part() then returns which of them a work-item belongs to.
void groups_write_queries(size_t width, int count, Buffer *text);
