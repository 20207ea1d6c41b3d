// Where an OpenCL application's time goes, and its wasted copies, as text and JSON.
#pragma once

#include "opencl/options.h"

// Files are named from `root`.
void report_calls(const CallTrace *calls, const char *root, Buffer *text);
struct json_t *report_calls_json(const CallTrace *calls, const char *root);
