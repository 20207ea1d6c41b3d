// Traces of OpenMP offload, and patches for it.
#pragma once

#include "offload/patch.h"

#include <jansson.h>

// Files are named from `root`.
void report_trace(const Trace *trace, const char *root, Buffer *text);
json_t *report_trace_json(const Trace *trace, const char *root);

// The words come first, where `patch` and `git apply` pass over them.
void report_patch(const Patch *patch, bool tuned, const char *root, Buffer *text);
json_t *report_patch_json(const Patch *patch, bool tuned, const char *root);
