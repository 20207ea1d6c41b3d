// Derives from a sample of the corpus what a policy needs before it learns: IR2Vec's vocabulary,
// the range of each observed number, and for `inst-min` the actions.
#pragma once

#include "policy/policy.h"
#include "train/options.h"

// `programs` must be in a random order. The resulting policy has no network yet.
bool pretrain_run(WorkerPool *pool, CorpusProgram *const *programs, int count,
                  const TrainOptions *options, Policy *policy, Error *error);
