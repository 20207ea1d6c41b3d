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

// Returns the sequence with a few actions inserted, removed or replaced.
ActionSequence action_sequence_vary(ActionSequence sequence, const Policy *policy, Random *random);
// Returns the sequence as a recipe has it. The caller frees the text.
char *action_sequence_order(const ActionSequence *sequence, const Policy *policy);

typedef struct {
    bool scripted; // `sequence` is to be followed
    double chance; // if not scripted: the chance of a random action in place of the policy's
    Random random;

    ActionSequence sequence; // as it was played
    Episode episode;
    bool played, failed;
} Rollout;

// A pass that crashes and a program that misbehaves are no errors: they are penalised and logged.
bool rollout_play(Rollout *rollout, const Policy *policy, Reward reward, Environment *environment,
                  Error *error);

// Plays the rollouts of one program, unless it turns out to be unusable. The program's cache is
// dropped if it has outgrown its share among `program_count` programs.
bool rollouts_play(Rollout *rollouts, int count, const Policy *policy, Reward reward,
                   CorpusProgram *program, int program_count, PoolWorker *worker, Error *error);

// Returns the reward for ending with this log gain.
float outcome_reward(double gain);
