// Runs on each function only those passes that are expected to change it.
#pragma once

#include "llvm/module.h"

enum { PASS_FILTER_FEATURES = 16 };

// Exactly one callback is set. With `learn`, every pass is run, each by itself.
typedef struct {
    bool (*wants)(void *context, const char *place, const float *features);
    void (*learn)(void *context, const char *place, const float *features, bool changed);
    void *context;
} PassFilter;

// `passes` are words of the form PLACE=PIPELINE.
bool pass_filter_run(Module *module, const char *passes, PassFilter filter, Error *error);
