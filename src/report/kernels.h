// The results of `cl`, and a recipe's kernels, as text and JSON.
#pragma once

#include "opencl/options.h"
#include "recipe/kernels.h"

void report_cl_result(const ClOptions *options, const ClResult *result, Buffer *text);
struct json_t *report_cl_result_json(const ClResult *result, const char *root);
void report_devices(const Devices *devices, Buffer *text);
void report_devices_json(const Devices *devices, Buffer *text);

// These show the change to each kernel's source as a diff, if `diff` can be run.
void report_kernels(const Kernels *kernels, Buffer *text);
struct json_t *report_kernels_array(const Kernels *kernels);
