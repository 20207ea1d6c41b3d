#include "policy/rollout.h"

#include "util/memory.h"

#include <math.h>
#include <stdlib.h>

void policy_run_init(PolicyRun *run, const Policy *policy, Environment *environment) {
    *run = (PolicyRun){
        .policy = policy,
        .environment = environment,
        .observations =
            memory_new((size_t)(policy->steps + 1) * (size_t)policy->observer.size, sizeof(float))};
    actor_init(&run->actor, &policy->network);
}

void policy_run_release(PolicyRun *run) {
    actor_release(&run->actor);
    free(run->observations);
}

const float *policy_run_observe(PolicyRun *run) {
    const Policy *policy = run->policy;
    const ModuleState *states = run->environment->corpus_program->cache.states,
                      *now = environment_state(run->environment);
    float *observation = run->observations + (size_t)run->step * (size_t)policy->observer.size;
    bool changed = features_hash(&now->features) != features_hash(&states[run->before].features);
    ObservationInput input = {.now = &now->features,
                              .first_size = states[0].features.instcount[TOTAL_INSTRUCTIONS],
                              .changed = changed,
                              .left = 1 - (double)run->step / policy->steps};
    observer_see(&policy->observer, input, observation);
    const float *values = actor_see(&run->actor, observation, run->action);
    if (changed)
        run->idle = 0;
    else if (run->action != STOP)
        run->idle |= 1ULL << run->action;
    for (int action = 0; action < policy->actions.count; action++)
        run->values[action] = run->idle >> action & 1 ? -INFINITY : values[action];
    return run->values;
}

bool policy_run_act(PolicyRun *run, int action, Error *error) {
    run->before = run->environment->state;
    run->action = action;
    run->step++;
    return environment_step(run->environment, run->policy->actions.items[action], error);
}
