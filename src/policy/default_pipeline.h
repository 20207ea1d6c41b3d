// The installed clang's own pipeline at one level, cut as an order needs it (compile/pass_order.h).
#pragma once

#include "compile/pass_order.h"

// It points into itself, and so is never copied. Starts as {0}.
typedef struct {
    char level; // '3' or 'z'
    Pass pipeline;
    PassOrder ordering;
    char *early, *late; // all of it, in two halves
    char *opening, *closing;
    Strings thresholds; // options for what follows `early`
} DefaultPipeline;

bool default_pipeline_ask(DefaultPipeline *stock, char level, Error *error);
void default_pipeline_release(DefaultPipeline *stock);

// The first place that a step of an order names and the pipeline lacks, or NULL. The caller frees
// it.
char *default_pipeline_lacks(const DefaultPipeline *stock, const char *step);
