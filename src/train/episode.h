// Plays one episode of a training, and works out its rewards.
#pragma once

#include "policy/policy.h"
#include "train/options.h"

// Actions, without the STOP that ends them.
typedef struct {
    int actions[MOST_STEPS];
    int length;
    float gain; // its logarithm, over the baseline
} ActionSequence;

// The route with a few actions put in, taken out or exchanged.
ActionSequence action_sequence_vary(ActionSequence route, const Policy *policy, Random *random);
// As a recipe has it. The caller frees it.
char *action_sequence_order(const ActionSequence *route, const Policy *policy);

typedef struct {
    bool scripted; // `route` is to be followed
    double chance; // or else: of a random action in place of the policy's
    Random random;

    ActionSequence route; // as it was played
    Episode episode;
    bool played, failed;
} Rollout;

// A pass that crashes and a program that misbehaves are no errors: they are penalised and logged.
bool rollout_play(Rollout *game, const Policy *policy, Reward reward, Environment *environment,
                  Error *error);

// Plays some games of one program, unless it turns out to be unusable. Its memo is dropped if it
// has outgrown its share among so many `programs`.
bool rollouts_play(Rollout *games, int count, const Policy *policy, Reward reward,
                   CorpusProgram *corpus_program, int programs, PoolWorker *pool_worker,
                   Error *error);

// The reward for ending with this logarithm of a gain.
float outcome_reward(double gain);
