// Trains a policy on a corpus.
//
// A training goes in rounds. The workers play some episodes with the network as it stood after the
// last round, while one of them updates the agent on earlier episodes. So a seed gives the same
// model however many workers there are, and wherever the training was interrupted, unless the cost
// itself has noise.
#pragma once

#include "policy/policy.h"
#include "train/log.h"
#include "train/options.h"

#define CHECKPOINT_EXTENSION ".checkpoint"

// The programs of the project `left_out` are not used. `left_out` may be NULL, and without a
// cluster so may `checkpoint`. The caller removes the checkpoint, once the policy is saved.
bool train_policy(WorkerPool *pool, Corpus *corpus, const TrainOptions *options,
                  const char *left_out, const char *checkpoint, Policy *policy, TrainLog *train_log,
                  Error *error);
