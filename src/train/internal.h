// The state of one training, which the files of this folder share.
#pragma once

#include "train/episode.h"
#include "train/log.h"

#define UPDATES_PER_EPISODE 0.5

enum { ROUND_SIZE = 32 }; // in episodes

typedef struct {
    WorkerPool *pool;
    const TrainOptions *train_options;
    Hash identity;            // of everything that the result depends on
    CorpusProgram **programs; // in the order in which they are drawn
    int count;
    ActionSequence *best_sequences; // for each program; of length 0 until it has been played
    Policy policy; // its network is the agent's as it was at the end of the last round
    Dqn agent;
    long draws; // of programs, unusable ones too
    TrainLog log;
    struct RemoteTraining *remote; // NULL without a cluster
} Training;

// The rollouts of one program in one round. One worker plays them all, so that no two threads share
// the program's cache.
typedef struct {
    CorpusProgram *program;
    Rollout *rollouts;
    int count;
    bool done;
} RolloutBatch;

// Starts the agent from the policy's network.
void training_start_agent(Training *training);
