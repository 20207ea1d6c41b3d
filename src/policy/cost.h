// Measures the cost of the module that a worker has open, after a last pipeline has run on it.
//
//   size           bytes of machine code, and of any data beyond the baseline's
//   mca            the cycles that llvm-mca gives for all of its code, in a straight line
//   instructions   executed: by the CPU's counter where there is one, else instruction_count.h
//   time           its CPU time over the baseline's, from pairs of runs
//
// A module that misbehaves is ERROR_PROJECT.
#pragma once

#include "policy/corpus.h"
#include "policy/worker_pool.h"

typedef enum {
    PURPOSE_BASELINE, // a program's first measurement, with which the others are compared
    PURPOSE_SEARCH,
    PURPOSE_CONFIRM, // a time is measured until it is precise
} CostPurpose;

bool cost_measure(PoolWorker *worker, CorpusProgram *program, const char *pipeline,
                  CostPurpose purpose, double *cost, Error *error);
