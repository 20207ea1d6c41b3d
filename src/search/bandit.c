#include "search/bandit.h"

#include <math.h>

// A trial counts for this much of the one after it.
static const double memory = 0.98;

// Each proposer starts as if it had had this many trials, with this reward for each.
static const double prior_trials = 6, prior_reward = 0.1;

static double reward_of(const Trial *trial) {
    if (trial->state != TRIAL_MEASURED)
        return 0;
    return trial->won ? 1 : trial->edge > 0 ? 0.2 : 0;
}

int bandit_choose(const Strategy *strategy, const History *history, const bool *spent,
                  Random *random) {
    double rewards[MOST_PROPOSERS] = {0}, prices[MOST_PROPOSERS] = {0}, weights[MOST_PROPOSERS];
    double weight = 1, all_prices = 0, all_weights = 0;
    for (int i = history->count - 1; i > BASELINE; i--) {
        const Trial *trial = &history->trials[i];
        if (trial->price <= 0 || trial->state == TRIAL_PENDING)
            continue;
        rewards[trial->proposer] += weight * reward_of(trial);
        prices[trial->proposer] += weight * trial->price;
        all_prices += weight * trial->price;
        all_weights += weight;
        weight *= memory;
    }
    double usual_price = all_weights > 0 ? all_prices / all_weights : 1;
    for (int i = 0; i < MOST_PROPOSERS; i++) {
        double rate =
            (prior_trials * prior_reward + rewards[i]) / (prior_trials + prices[i] / usual_price);
        weights[i] = spent[i] ? 0 : strategy->proposers[i].share * pow(rate, 2);
    }
    return random_weighted(random, weights, MOST_PROPOSERS);
}
