// What the module that is open on a bench would cost, once a last pipeline has run on it.
//
//   size           bytes of machine code, and of any data beyond the baseline's
//   mca            the cycles that llvm-mca gives for all of its code, in a straight line
//   instructions   executed: by the CPU's counter where there is one, else as instruction_count.h
//   says time           its CPU time over the baseline's, by the referee
//
// A module that misbehaves is ERROR_PROJECT.
#pragma once

#include "policy/corpus.h"
#include "policy/worker_pool.h"

typedef enum {
    PURPOSE_BASELINE, // the specimen's first: it sets what the others are held to
    PURPOSE_STEER,
    PURPOSE_CLAIM, // a time is measured until it is precise
} Purpose;

bool cost_measure(PoolWorker *pool_worker, CorpusProgram *corpus_program, const char *pipeline,
                  Purpose purpose, double *cost, Error *error);
