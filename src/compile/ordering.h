// Turns an order (recipe/order.h) into pipelines, from the one that clang would run.
//
// That one has a head, which reads the profile and inlines what must be; a body, from the inliner
// to the vectorisers and their clean-up; and a tail, with sanitizers and the like. An order takes
// the place of the body. Each pass keeps its parameters and its adaptors, and passes that the
// program's meaning depends on run once more at the end.
#pragma once

#include "compile/pipeline.h"

// It points into the pipeline.
typedef struct {
    const Pass *pipeline;
    int head, body, tail; // where each starts among the outermost passes
    Strings places;       // that a run can name, in order; none if it takes no order
    const Pass **passes;  // at each place
} Ordering;

void ordering_init(Ordering *ordering, const Pass *pipeline);
void ordering_release(Ordering *ordering);

// Each gives a pipeline for the caller to free. A run whose places are not there is left out.
char *ordering_opening(const Ordering *ordering);
char *ordering_step(const Ordering *ordering, const char *step);
char *ordering_closing(const Ordering *ordering);

// Adds all of those for an order. Each is to be run by itself, as it was when it was learned.
void ordering_add_all(const Ordering *ordering, const char *order, Strings *pipelines);
