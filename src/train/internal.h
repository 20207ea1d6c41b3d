// The state of one training, shared by train.c, which advances it, checkpoint.c, which keeps it,
// and portfolio.c, which ends it.
#pragma once

#include "train/episode.h"
#include "train/train.h"

typedef struct {
    WorkerPool *pool;
    const TrainOptions *train_options;
    Hash identity; // of all that its course depends on
    CorpusProgram **corpus_programs;
    int count;
    ActionSequence *bests; // for each; of length 0 until it has been played
    Policy policy;         // its network is the agent's as it was at the end of the last round
    Dqn agent;
    long draws; // of programs, unusable ones too
    TrainLog record;
    struct RemoteTraining *relay; // NULL without a cluster
} Training;

enum { ROUND = 32 };

// The games of one program in one round. One worker plays them all, so that no two share its memo.
typedef struct {
    CorpusProgram *corpus_program;
    Rollout *games;
    int count;
    bool done;
} RolloutBatch;

// Starts the agent from the policy's network.
void training_start_agent(Training *training);

// Takes about as many measurements as the episodes did.
bool portfolio_choose(Training *training, Error *error);

bool checkpoint_save(const Training *training, const char *path, Error *error);

// The training has its lab, course, identity and specimens. One of another training is refused.
bool checkpoint_load(Training *training, const char *path, Error *error);
