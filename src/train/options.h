// The options of a training.
#pragma once

#include "cluster/engine.h"
#include "policy/actions.h"

#include <stdint.h>

typedef enum {
    REWARD_OUTCOME, // at the end, the gain over clang's own pipeline
    REWARD_STEPS,   // at each step, the share of that pipeline's saving that it brings
    REWARD_COUNT,
} Reward;

// The techniques that --without can leave out, to see what each is worth.
typedef enum {
    ABLATION_MEMORY,
    ABLATION_DOUBLE_Q,
    ABLATION_MANY_STEPS,
    ABLATION_SEARCH,
    ABLATION_PORTFOLIO,
    ABLATION_COUNT
} Ablation;

extern const char *const reward_names[REWARD_COUNT + 1], *const ablation_names[ABLATION_COUNT + 1];

typedef struct {
    unsigned parts; // of the observation: a bit for each FeatureSet
    ActionSpace space;
    Reward reward;
    unsigned without; // a bit for each Ablation
    int episodes, steps, width;
    uint64_t seed;
    const ClusterOptions *cluster; // NULL to play on this machine; the model is the same
} TrainOptions;

// Whether the technique is used, and not left out by `without`.
bool train_options_keep(const TrainOptions *options, Ablation technique);
