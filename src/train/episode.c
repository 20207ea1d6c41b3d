#include "train/episode.h"

#include "policy/rollout.h"
#include "util/progress.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { CACHED_STATES = 30000 };

// Rewards are scaled to gains of a few percent, which is all there is to win. They have a floor, so
// that a loss of half is no worse than one of a fifth.
static const double gain_scale = 0.02;
static const float least_outcome_reward = -3, outcome_failure_reward = -4, step_failure_reward = -1;

// Each step costs every later build some time, so it must be expected to gain a little.
static const float step_penalty = 0.02F;

float outcome_reward(double gain) {
    return fmaxf(least_outcome_reward, (float)asinh(gain / gain_scale));
}

static void mutate(ActionSequence *sequence, const Policy *policy, Random *random) {
    int action = 1 + random_below(random, policy->actions.count - 1);
    int kind = random_below(random, 5);
    if (!random_below(random, 6))
        action = ACTION_ALL;
    bool inserts = sequence->length < policy->steps && (kind < 3 || !sequence->length);
    bool removes = !inserts && kind % 2 && sequence->length > 1;
    int at = random_below(random, sequence->length + inserts);
    int *place = sequence->actions + at;
    if (inserts) {
        memmove(place + 1, place, (size_t)(sequence->length - at) * sizeof *place);
        sequence->length++;
    }
    if (removes) {
        sequence->length--;
        memmove(place, place + 1, (size_t)(sequence->length - at) * sizeof *place);
    } else {
        *place = action;
    }
}

ActionSequence action_sequence_vary(ActionSequence sequence, const Policy *policy, Random *random) {
    do {
        mutate(&sequence, policy, random);
    } while (random_below(random, 5) < 3);
    return sequence;
}

char *action_sequence_order(const ActionSequence *sequence, const Policy *policy) {
    Strings steps = {0};
    for (int i = 0; i < sequence->length; i++)
        strings_add(&steps, policy->actions.items[sequence->actions[i]]);
    char *order = strings_join(&steps, " ");
    strings_release(&steps);
    return order;
}

static int choose(Rollout *rollout, const ActionSequence *script, PolicyRun *run) {
    const Policy *policy = run->policy;
    const float *values = policy_run_observe(run);
    if (run->step == policy->steps)
        return STOP;
    if (rollout->scripted)
        return run->step < script->length ? script->actions[run->step] : STOP;
    if (random_unit(&rollout->random) < rollout->chance)
        return random_below(&rollout->random, policy->actions.count);
    return best_action(values, policy->actions.count);
}

static float reward_of_step(const CorpusProgram *program, double before, double after) {
    double unoptimised = program->cache.states->cost;
    return (float)fmax(step_failure_reward, (before - after) / fmax(unoptimised - program->baseline,
                                                                    0.01 * unoptimised));
}

// Fills in the rewards of STOP that are known without measuring: the final reward wherever the
// module was already in its final state, and 0 after `all` alone.
static void reward_stops(Rollout *rollout, const int *states) {
    Episode *episode = &rollout->episode;
    for (int step = 0; step < episode->length; step++)
        if (states[step] == states[episode->length - 1])
            episode->stop_rewards[step] = outcome_reward(rollout->sequence.gain);
        else if (step == 1 && episode->actions[0] == ACTION_ALL)
            episode->stop_rewards[step] = 0;
}

// Under REWARD_OUTCOME only the last state is measured. Costs that the cache has for other states
// are not used, since a resumed training would lack them.
static bool take_steps(Rollout *rollout, PolicyRun *run, Reward reward, Error *error) {
    Environment *environment = run->environment;
    Episode *episode = &rollout->episode;
    ActionSequence script = rollout->sequence;
    int states[MOST_STEPS + 1] = {0};
    double cost = NAN;
    rollout->sequence = (ActionSequence){0};
    for (int step = 0;; step++) {
        double before = cost;
        if (reward == REWARD_STEPS && !environment_cost(environment, PURPOSE_SEARCH, &cost, error))
            return false;
        if (step)
            episode->rewards[step - 1] =
                reward == REWARD_STEPS ? reward_of_step(environment->corpus_program, before, cost)
                                       : -step_penalty;
        states[step] = environment->state;
        episode->stop_rewards[step] = reward == REWARD_STEPS ? 0 : NAN;
        int action = choose(rollout, &script, run);
        episode->actions[episode->length++] = action;
        if (action == STOP)
            break;
        rollout->sequence.actions[rollout->sequence.length++] = action;
        if (!policy_run_act(run, action, error))
            return false;
    }
    if (!environment_cost(environment, PURPOSE_SEARCH, &cost, error))
        return false;
    rollout->sequence.gain = (float)log(environment->corpus_program->baseline / cost);
    if (reward == REWARD_OUTCOME)
        reward_stops(rollout, states);
    return true;
}

static void penalise(Rollout *rollout, Reward reward, const Environment *environment,
                     const Error *failure) {
    Episode *episode = &rollout->episode;
    char *order = environment_order(environment);
    progress_warn("%s under the order '%s': %.*s", environment->corpus_program->name, order,
                  (int)strcspn(failure->message, "\n"), failure->message);
    free(order);
    rollout->failed = true;
    rollout->sequence.gain = -INFINITY;
    if (episode->length) {
        int last = episode->length - 1;
        float *rewards = episode->actions[last] == STOP ? episode->stop_rewards : episode->rewards;
        rewards[last] = reward == REWARD_STEPS ? step_failure_reward : outcome_failure_reward;
    }
}

bool rollout_play(Rollout *rollout, const Policy *policy, Reward reward, Environment *environment,
                  Error *error) {
    PolicyRun run;
    policy_run_init(&run, policy, environment);
    bool played = environment_begin(environment, error);
    if (played)
        played = take_steps(rollout, &run, reward, error);
    if (!played && error->kind == ERROR_PROJECT)
        penalise(rollout, reward, environment, error);
    rollout->played = played || rollout->failed;
    rollout->episode.observations = run.observations;
    run.observations = NULL;
    policy_run_release(&run);
    return rollout->played;
}

bool rollouts_play(Rollout *rollouts, int count, const Policy *policy, Reward reward,
                   CorpusProgram *program, int program_count, PoolWorker *worker, Error *error) {
    Environment environment = {.pool_worker = worker, .corpus_program = program};
    bool done = corpus_program_prepare(program, worker, error);
    for (int i = 0; done && !program->unusable && i < count; i++)
        done = rollout_play(&rollouts[i], policy, reward, &environment, error);
    if (program->cache.count > CACHED_STATES / program_count)
        state_cache_release(&program->cache);
    environment_release(&environment);
    return done;
}
