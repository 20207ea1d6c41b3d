#include "train/episode.h"

#include "policy/rollout.h"
#include "util/progress.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MEMO_STATES = 30000 };

// Gains of a few percent are what there is to win, and a loss of half is no worse than one of a
// fifth.
static const double telling_gain = 0.02;
static const float least_outcome = -3, failure_outcome = -4, failure_in_steps = -1;

// Each step costs every later build its time, so it must promise a little.
static const float step_price = 0.02F;

float outcome_reward(double gain) {
    return fmaxf(least_outcome, (float)asinh(gain / telling_gain));
}

ActionSequence action_sequence_vary(ActionSequence route, const Policy *policy, Random *random) {
    do {
        int action = 1 + random_below(random, policy->actions.count - 1),
            kind = random_below(random, 5);
        if (!random_below(random, 6))
            action = ACTION_ALL;
        bool inserts = route.length < policy->steps && (kind < 3 || !route.length);
        int at = random_below(random, route.length + inserts), *place = route.actions + at;
        if (inserts)
            memmove(place + 1, place, (size_t)(route.length++ - at) * sizeof *place);
        if (!inserts && kind % 2 && route.length > 1)
            memmove(place, place + 1, (size_t)(--route.length - at) * sizeof *place);
        else
            *place = action;
    } while (random_below(random, 5) < 3);
    return route;
}

char *action_sequence_order(const ActionSequence *route, const Policy *policy) {
    Strings steps = {0};
    for (int i = 0; i < route->length; i++)
        strings_add(&steps, policy->actions.items[route->actions[i]]);
    char *order = strings_join(&steps, " ");
    strings_release(&steps);
    return order;
}

static int choose(Rollout *game, const ActionSequence *script, Player *player) {
    const Policy *policy = player->policy;
    const float *values = player_look(player);
    if (player->step == policy->steps)
        return STOP;
    if (game->scripted)
        return player->step < script->length ? script->actions[player->step] : STOP;
    return random_unit(&game->random) < game->chance
               ? random_below(&game->random, policy->actions.count)
               : best_action(values, policy->actions.count);
}

static float reward_of_step(const CorpusProgram *corpus_program, double before, double after) {
    double plain = corpus_program->memo.states->cost;
    return (float)fmax(failure_in_steps,
                       (before - after) / fmax(plain - corpus_program->baseline, 0.01 * plain));
}

// Stopping would have brought the same wherever the module was as it ends, and nothing after `all`
// alone.
static void reward_stops(Rollout *game, const int *states) {
    Episode *episode = &game->episode;
    for (int step = 0; step < episode->length; step++)
        if (states[step] == states[episode->length - 1])
            episode->stop_rewards[step] = outcome_reward(game->route.gain);
        else if (step == 1 && episode->actions[0] == ACTION_ALL)
            episode->stop_rewards[step] = 0;
}

// Under REWARD_OUTCOME only the last state is measured. What the memo knows of others is not used,
// since a resumed training would lack it.
static bool take_turns(Rollout *game, Player *player, Reward reward, Error *error) {
    Environment *environment = player->environment;
    Episode *episode = &game->episode;
    ActionSequence script = game->route;
    int states[MOST_STEPS + 1] = {0};
    double cost = NAN;
    game->route = (ActionSequence){0};
    for (int step = 0;; step++) {
        double before = cost;
        if (reward == REWARD_STEPS && !environment_cost(environment, PURPOSE_STEER, &cost, error))
            return false;
        if (step)
            episode->rewards[step - 1] =
                reward == REWARD_STEPS ? reward_of_step(environment->corpus_program, before, cost)
                                       : -step_price;
        states[step] = environment->state;
        episode->stop_rewards[step] = reward == REWARD_STEPS ? 0 : NAN;
        int action = episode->actions[episode->length++] = choose(game, &script, player);
        if (action == STOP)
            break;
        game->route.actions[game->route.length++] = action;
        if (!player_act(player, action, error))
            return false;
    }
    if (!environment_cost(environment, PURPOSE_STEER, &cost, error))
        return false;
    game->route.gain = (float)log(environment->corpus_program->baseline / cost);
    if (reward == REWARD_OUTCOME)
        reward_stops(game, states);
    return true;
}

static void penalise(Rollout *game, Reward reward, const Environment *environment,
                     const Error *failure) {
    Episode *episode = &game->episode;
    char *order = environment_order(environment);
    progress_warn("%s under the order '%s': %.*s", environment->corpus_program->name, order,
                  (int)strcspn(failure->message, "\n"), failure->message);
    free(order);
    game->failed = true;
    game->route.gain = -INFINITY;
    if (episode->length) {
        int last = episode->length - 1;
        float *rewards = episode->actions[last] == STOP ? episode->stop_rewards : episode->rewards;
        rewards[last] = reward == REWARD_STEPS ? failure_in_steps : failure_outcome;
    }
}

bool rollout_play(Rollout *game, const Policy *policy, Reward reward, Environment *environment,
                  Error *error) {
    Player player;
    player_init(&player, policy, environment);
    bool played = environment_begin(environment, error) && take_turns(game, &player, reward, error);
    if (!played && error->kind == ERROR_PROJECT)
        penalise(game, reward, environment, error);
    game->played = played || game->failed;
    game->episode.observations = player.observations;
    player.observations = NULL;
    player_release(&player);
    return game->played;
}

bool rollouts_play(Rollout *games, int count, const Policy *policy, Reward reward,
                   CorpusProgram *corpus_program, int programs, PoolWorker *pool_worker,
                   Error *error) {
    Environment environment = {pool_worker, corpus_program};
    bool done = corpus_program_prepare(corpus_program, pool_worker, error);
    for (int i = 0; done && !corpus_program->unusable && i < count; i++)
        done = rollout_play(&games[i], policy, reward, &environment, error);
    if (corpus_program->memo.count > MEMO_STATES / programs)
        state_cache_release(&corpus_program->memo);
    environment_release(&environment);
    return done;
}
