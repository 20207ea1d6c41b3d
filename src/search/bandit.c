#include "search/bandit.h"

#include <math.h>

// Each trial weighs this much of the trial after it.
static const double decay = 0.98;

// Each proposer starts as if it had had this many trials, with this reward for each.
static const double prior_trials = 6, prior_reward = 0.1;

static double reward_of(const Trial *trial) {
    if (trial->state != TRIAL_MEASURED)
        return 0;
    if (trial->won)
        return 1;
    return trial->relative_gain > 0 ? 0.2 : 0;
}

int bandit_choose(const Strategy *strategy, const History *history, const bool *asked,
                  Random *random) {
    double rewards[MOST_PROPOSERS] = {0}, seconds[MOST_PROPOSERS] = {0}, weights[MOST_PROPOSERS];
    double weight = 1, all_seconds = 0, all_weights = 0;
    for (int i = history->count - 1; i > BASELINE; i--) {
        const Trial *trial = &history->trials[i];
        if (trial->expected_seconds <= 0 || trial->state == TRIAL_PENDING)
            continue;
        rewards[trial->proposer] += weight * reward_of(trial);
        seconds[trial->proposer] += weight * trial->expected_seconds;
        all_seconds += weight * trial->expected_seconds;
        all_weights += weight;
        weight *= decay;
    }
    double mean_seconds = all_weights > 0 ? all_seconds / all_weights : 1;
    for (int i = 0; i < MOST_PROPOSERS; i++) {
        double rate =
            (prior_trials * prior_reward + rewards[i]) / (prior_trials + seconds[i] / mean_seconds);
        weights[i] = asked[i] ? 0 : strategy->proposers[i].share * pow(rate, 2);
    }
    return random_weighted(random, weights, MOST_PROPOSERS);
}
