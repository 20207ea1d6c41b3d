// The installed clang's own pipeline at one level, cut as an order needs it (compile/ordering.h).
#pragma once

#include "compile/ordering.h"

// It points into itself, and so is never copied. Starts as {0}.
typedef struct {
    char level; // '3' or 'z'
    Pass pipeline;
    Ordering ordering;
    char *early, *late; // all of it, in two halves
    char *opening, *closing;
    Strings thresholds; // options for what follows `early`
} Stock;

bool stock_ask(Stock *stock, char level, Error *error);
void stock_release(Stock *stock);

// The first place that a step of an order names and the pipeline lacks, or NULL. The caller frees
// it.
char *stock_lacks(const Stock *stock, const char *step);
