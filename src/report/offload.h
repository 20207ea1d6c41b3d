// Traces of OpenMP offload and patches for it, as text and JSON.
#pragma once

#include "offload/patch.h"

#include <jansson.h>

// Files are named from `root`.
void report_trace(const Trace *trace, const char *root, Buffer *text);
json_t *report_trace_json(const Trace *trace, const char *root);
// These give only the findings. The text is empty if there are none.
void report_findings(const Trace *trace, const char *root, Buffer *text);
json_t *report_findings_json(const Trace *trace, const char *root);

// The description comes before the diff, where `patch` and `git apply` ignore it. `tuned` is set
// for the result of `omp tune`.
void report_patch(const Patch *patch, bool tuned, const char *root, Buffer *text);
json_t *report_patch_json(const Patch *patch, bool tuned, const char *root);
