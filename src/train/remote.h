// A training on a cluster. The relay, at home, makes a task of each sitting, and an annex, in a
// worker's daemon, plays it. A task is the policy with the games' plans, and its answer their
// routes and episodes, both as tensors.
//
// Answers are kept, by the hash of their task, until a checkpoint holds what was learned from them.
// A training that goes on from the last one makes the same tasks again, and so finds them.
#pragma once

#include "train/internal.h"

#define TRAINING_TRADE "train"

typedef struct RemoteTraining RemoteTraining;

// Sets the training's relay. Its files lie beside the checkpoint.
bool remote_training_open(Training *training, const Corpus *corpus, const char *checkpoint,
                          Error *error);
void remote_training_close(RemoteTraining *relay, bool keep);

bool remote_training_send(Training *training, RolloutBatch *sittings, int count, Error *error);

// Waits for the workers. A sitting that none of them could play is not `done`.
bool remote_training_collect(Training *training, RolloutBatch *sittings, int count, Error *error);

// After a checkpoint.
void remote_training_forget(const RemoteTraining *relay);

// Of the clang that trains. The caller frees it.
char *remote_training_compiler(void);

typedef struct RolloutWorker RolloutWorker;

RolloutWorker *rollout_worker_open(PoolOptions setup, const Strings *manifest, Error *error);
bool rollout_worker_serve(RolloutWorker *rollout_worker, const Buffer *task, Buffer *answer,
                          Error *error);
void rollout_worker_close(RolloutWorker *rollout_worker);
