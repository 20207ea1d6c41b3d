#include "policy/rollout.h"

#include "util/memory.h"

#include <math.h>
#include <stdlib.h>

void player_init(Player *player, const Policy *policy, Environment *environment) {
    *player =
        (Player){policy, environment,
                 .observations = memory_new(
                     (size_t)(policy->steps + 1) * (size_t)policy->observer.size, sizeof(float))};
    actor_init(&player->actor, &policy->network);
}

void player_release(Player *player) {
    actor_release(&player->actor);
    free(player->observations);
}

const float *player_look(Player *player) {
    const Policy *policy = player->policy;
    const State *states = player->environment->corpus_program->memo.states,
                *now = environment_state(player->environment);
    float *observation =
        player->observations + (size_t)player->step * (size_t)policy->observer.size;
    bool changed = features_hash(&now->features) != features_hash(&states[player->before].features);
    observer_see(&policy->observer,
                 (ObservationInput){&now->features, states->features.instcount[TOTAL_INSTRUCTIONS],
                                    changed, 1 - (double)player->step / policy->steps},
                 observation);
    const float *values = actor_see(&player->actor, observation, player->action);
    player->idle = (changed ? 0 : player->idle | 1ULL << player->action) & ~(1ULL << STOP);
    for (int action = 0; action < policy->actions.count; action++)
        player->values[action] = player->idle >> action & 1 ? -INFINITY : values[action];
    return player->values;
}

bool player_act(Player *player, int action, Error *error) {
    player->before = player->environment->state;
    player->action = action;
    player->step++;
    return environment_step(player->environment, player->policy->actions.items[action], error);
}
