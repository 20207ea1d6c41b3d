#include "cli/train_options.h"

#include "cli/parse.h"
#include "policy/policy.h"

enum { MOST_EPISODES = 10000000 };

bool train_options_word(const Invocation *invocation, const char *what, const char *example,
                        const char **word, Error *error) {
    const Strings *words = invocation->words.count ? &invocation->words : &invocation->passed;
    if (invocation->words.count + invocation->passed.count != 1) {
        error_set(error, ERROR_USAGE, "give one %s", what);
        return error_note(error, "As in: %s", example);
    }
    *word = words->items[0];
    return true;
}

bool pool_options_read(const Settings *settings, PoolOptions *pool_options, Error *error) {
    int cost = (int)pool_options->cost;
    pool_options->flags = settings_get(settings, "flags");
    pool_options->args = settings_get(settings, "args");
    if (!parse_one(settings, "cost", cost_names, &cost, error))
        return false;
    pool_options->cost = (Cost)cost;
    return parse_jobs(settings, &pool_options->workers, error);
}

bool train_options_read(const Settings *settings, TrainOptions *train_options, Error *error) {
    *train_options = (TrainOptions){.parts = 1U << PART_SYMBOLIC | 1U << PART_AUTOPHASE};
    int space = SPACE_MANUAL, reward = REWARD_OUTCOME;
    long episodes = 3000, steps = 8, width = 128;
    if (!parse_some(settings, "observation", part_names, &train_options->parts, error))
        return false;
    if (!parse_one(settings, "actions", space_names, &space, error))
        return false;
    if (!parse_one(settings, "reward", reward_names, &reward, error))
        return false;
    if (!parse_some(settings, "without", ablation_names, &train_options->without, error))
        return false;
    if (!parse_whole(settings, "episodes", 1, MOST_EPISODES, &episodes, error))
        return false;
    if (!parse_whole(settings, "steps", 1, MOST_STEPS, &steps, error))
        return false;
    if (!parse_whole(settings, "width", 4, MOST_WIDTH, &width, error))
        return false;
    train_options->space = (ActionSpace)space;
    train_options->reward = (Reward)reward;
    train_options->episodes = (int)episodes;
    train_options->steps = (int)steps;
    train_options->width = (int)width;
    return parse_seed(settings, &train_options->seed, error);
}
