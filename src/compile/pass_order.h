// Turns an order (recipe/pass_order.h) into pipelines, from the one that clang would run.
//
// Clang's pipeline has a head, which reads the profile and inlines what must be; a body, from the
// inliner to the vectorisers and their clean-up; and a tail, with sanitizers and the like. An order
// takes the place of the body. Each pass keeps its parameters and its adaptors, and passes that the
// program's meaning depends on run once more at the end.
#pragma once

#include "compile/pipeline.h"

// A PassOrder points into its pipeline.
typedef struct {
    const Pass *pipeline;
    int head, body, tail; // where each starts among the outermost passes
    Strings places;       // that a run can name, in order; none if it takes no order
    const Pass **passes;  // at each place
} PassOrder;

void pass_order_init(PassOrder *ordering, const Pass *pipeline);
void pass_order_release(PassOrder *ordering);

// Each gives a pipeline for the caller to free. A run whose places are not there is left out.
char *pass_order_prefix(const PassOrder *ordering);
char *pass_order_step(const PassOrder *ordering, const char *step);
char *pass_order_suffix(const PassOrder *ordering);

// Adds an order's prefix, steps and suffix. Each pipeline is to be run by itself, as it was when
// the order was learned.
void pass_order_add_all(const PassOrder *ordering, const char *order, Strings *pipelines);
