// What a policy takes from a sample of its corpus before it learns: IR2Vec's vocabulary, the range
// of each observed number, and for `inst-min` the actions.
#pragma once

#include "policy/policy.h"
#include "train/options.h"

// `corpus_programs` come in a random order. Gives a policy with no network yet.
bool pretrain_run(WorkerPool *pool, CorpusProgram *const *corpus_programs, int count,
                  const TrainOptions *train_options, Policy *policy, Error *error);
