// Runs on each function only those passes that are expected to change it.
#pragma once

#include "ir/module.h"

enum { SKIM_FEATURES = 16 };

// One of the two is set. To `learn`, every pass is run, each by itself.
typedef struct {
    bool (*wants)(void *context, const char *place, const float *features);
    void (*learn)(void *context, const char *place, const float *features, bool changed);
    void *context;
} Skimmer;

// `passes` are words of the form PLACE=PIPELINE.
bool skim_run(Module *module, const char *passes, Skimmer skimmer, Error *error);
