// Plays a training's rollouts on a cluster. The coordinator (remote.c) makes a task of each batch,
// and a worker's daemon (remote_worker.c) plays it. A task holds the policy and the plans of the
// rollouts, and its answer holds their sequences and episodes. Both are tensors.
//
// Answers are kept, by the hash of their task, until a checkpoint holds what was learned from them.
// A training that resumes from the last checkpoint makes the same tasks again, and so finds the
// answers.
#pragma once

#include "train/internal.h"

#define TRAINING_JOB "train"

typedef struct RemoteTraining RemoteTraining;

// Sets the training's `remote`. Its files lie beside the checkpoint.
bool remote_training_open(Training *training, const Corpus *corpus, const char *checkpoint,
                          Error *error);
void remote_training_close(RemoteTraining *remote, bool keep);

bool remote_training_send(Training *training, RolloutBatch *batches, int count, Error *error);

// Waits for the workers. A batch that none of them could play is not `done`.
bool remote_training_collect(Training *training, RolloutBatch *batches, int count, Error *error);

// Removes the kept answers, after a checkpoint has been saved.
void remote_training_forget(const RemoteTraining *remote);

// Returns the name of the clang that trains. The caller frees it.
char *remote_training_compiler(void);

typedef struct RolloutWorker RolloutWorker;

RolloutWorker *rollout_worker_open(PoolOptions setup, const Strings *manifest, Error *error);
bool rollout_worker_serve(RolloutWorker *self, const Buffer *message, Buffer *answer, Error *error);
void rollout_worker_close(RolloutWorker *self);
