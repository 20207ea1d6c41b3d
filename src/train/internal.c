#include "train/internal.h"

void training_start_agent(Training *training) {
    const TrainOptions *options = training->train_options;
    DqnOptions lesson = {.steps = options->steps,
                         .capacity = 20000,
                         .batch = 32,
                         .refresh = 100,
                         .rate = 1e-3F,
                         .discount = options->reward == REWARD_STEPS ? 0.9F : 1,
                         .huber_delta = 2,
                         .double_q = train_options_keep(options, ABLATION_DOUBLE_Q),
                         .trace = train_options_keep(options, ABLATION_MANY_STEPS) ? 0.5F : 0,
                         .updates = (int)(UPDATES_PER_EPISODE * options->episodes)};
    dqn_init(&training->agent, training->policy.network.shape, lesson, NULL);
    network_copy(&training->agent.network, &training->policy.network);
    network_copy(&training->agent.target, &training->policy.network);
}
