// Asks the installed clang for its own pipeline at one level, and splits that as a pass order needs
// it (compile/pass_order.h).
#pragma once

#include "compile/pass_order.h"

// This points into itself, so it must not be copied. Starts as {0}.
typedef struct {
    char level; // '3' or 'z'
    Pass pipeline;
    PassOrder ordering;
    char *early, *late; // the whole pipeline, in two halves
    char *prefix, *suffix;
    Strings thresholds; // options for what follows `early`
} DefaultPipeline;

bool default_pipeline_query(DefaultPipeline *defaults, char level, Error *error);
void default_pipeline_release(DefaultPipeline *defaults);

// Returns the first place that a step of an order names and the pipeline lacks, or NULL. The caller
// frees it.
char *default_pipeline_missing_pass(const DefaultPipeline *defaults, const char *step);
