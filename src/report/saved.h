// Saves the last result of each kind in this folder, for `honecc report`.
//
// A result is kept as --json prints it. Those keys are never taken away, so every later release can
// show it. Each kind has a file of its own, which needs no lock: a report can be made during a
// tuning.
#pragma once

#include "util/error.h"

#include <jansson.h>

enum { SAVED_VERSION = 1 };

typedef enum {
    KIND_TUNE,
    KIND_VERIFY,
    KIND_CL_TUNE,
    KIND_OMP_TRACE,
    KIND_OMP_FIX,
    KIND_OMP_TUNE,
    KIND_TRAIN,
    KIND_COUNT
} ResultKind;

extern const char *const kind_names[KIND_COUNT + 1];

// `recipe` may be NULL. A result of a newer version is left as it is.
bool saved_result_save(ResultKind kind, const char *about, json_t *result, json_t *recipe,
                       Error *error);

// Adds all saved results to the list, the newest first: objects with `kind`, `about`, `time`,
// `result` and perhaps `recipe`.
bool saved_result_load(json_t *list, Error *error);
