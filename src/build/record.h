// Runs a tool for the launcher just as it was called, and records its steps.
#pragma once

#include "toolchain/tool.h"
#include "util/error.h"

// A file in the folder of records, made just before the build, whose time tells old files from new.
#define RECORD_START ".start"

// If set, calls that also compile for a device are recorded as any other.
#define OFFLOADING_VARIABLE "HONECC_RECORD_OFFLOADING"

// Runs `argv` and sets `status` to its exit status. If the tool succeeds, its steps are written to
// `records`.
bool record_call(Tool tool, char *const *argv, const char *records, int *status, Error *error);

// Whether `path` was made or changed after the recording in `records` began.
bool record_is_new(const char *records, const char *path);
