#include "ml/dqn.h"

#include "util/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const float least_rate = 0.05F;

// A network's inputs are an observation, and then the action before as one of many.
static int observed_size(Shape shape) {
    return shape.inputs - shape.outputs;
}

void dqn_init(Dqn *agent, Shape shape, Lesson lesson, Random *random) {
    *agent = (Dqn){.lesson = lesson};
    network_init(&agent->network, shape, random);
    network_init(&agent->target, shape, NULL);
    network_copy(&agent->target, &agent->network);
    adam_init(&agent->adam, agent->network.count);
    agent->replay = memory_new((size_t)lesson.capacity, sizeof(Episode));
    agent->gradient = memory_new((size_t)agent->network.count, sizeof(float));
    activations_init(&agent->batch, shape, lesson.steps + 1, lesson.batch);
    activations_init(&agent->target_batch, shape, lesson.steps + 1, lesson.batch);
    activations_init(&agent->slopes, shape, lesson.steps + 1, lesson.batch);
}

void dqn_release(Dqn *agent) {
    for (int i = 0; i < dqn_remembered(agent); i++)
        free(agent->replay[i].observations);
    free(agent->replay);
    free(agent->gradient);
    activations_release(&agent->batch);
    activations_release(&agent->target_batch);
    activations_release(&agent->slopes);
    adam_release(&agent->adam);
    network_release(&agent->target);
    network_release(&agent->network);
    *agent = (Dqn){0};
}

void dqn_remember(Dqn *agent, const Episode *episode) {
    Episode *slot = &agent->replay[agent->seen++ % agent->lesson.capacity];
    free(slot->observations);
    *slot = *episode;
}

int dqn_remembered(const Dqn *agent) {
    return agent->seen < agent->lesson.capacity ? agent->seen : agent->lesson.capacity;
}

int best_action(const float *values, int count) {
    int best = 0;
    for (int action = 1; action < count; action++)
        best = values[action] > values[best] ? action : best;
    return best;
}

static size_t row_start(const Activations *activations, int step, int episode, int width) {
    return ((size_t)step * (size_t)activations->episodes + (size_t)episode) * (size_t)width;
}

static void set_input(Shape shape, float *input, const float *observation, int before) {
    int observed = observed_size(shape);
    memcpy(input, observation, (size_t)observed * sizeof(float));
    for (int action = 0; action < shape.outputs; action++)
        input[observed + action] = action == before ? 1 : 0;
}

// Rows past an episode's end keep what they had: nothing depends on them.
static void load_episode(Dqn *agent, const Episode *episode, int index) {
    Shape shape = agent->network.shape;
    for (int step = 0; step < episode->length; step++) {
        size_t start = row_start(&agent->batch, step, index, shape.inputs);
        set_input(shape, agent->batch.inputs + start,
                  episode->observations + (size_t)step * (size_t)observed_size(shape),
                  step ? episode->actions[step - 1] : STOP);
        memcpy(agent->target_batch.inputs + start, agent->batch.inputs + start,
               (size_t)shape.inputs * sizeof(float));
    }
}

// What the best action is expected to bring at a state of the batch.
static float worth_of_state(const Dqn *agent, int step, int index) {
    int outputs = agent->network.shape.outputs;
    size_t start = row_start(&agent->batch, step, index, outputs);
    const float *judged = agent->target_batch.values + start;
    const float *choosing = agent->lesson.double_q ? agent->batch.values + start : judged;
    return judged[step == agent->lesson.steps ? STOP : best_action(choosing, outputs)];
}

// Huber's loss of one value, whose slope it sets.
static double pull(Dqn *agent, int step, int index, int action, float target) {
    size_t at =
        row_start(&agent->batch, step, index, agent->network.shape.outputs) + (size_t)action;
    float knee = agent->lesson.knee, miss = agent->batch.values[at] - target;
    float slope = fmaxf(-knee, fminf(knee, miss));
    agent->slopes.values[at] = slope / (float)agent->lesson.batch;
    return slope * (miss - slope / 2);
}

static double judge_episode(Dqn *agent, const Episode *episode, int index) {
    const Lesson *lesson = &agent->lesson;
    double loss = 0;
    float after = 0; // the return from the state after this one
    for (int step = episode->length; step-- > 0;) {
        int action = episode->actions[step];
        if (!isnan(episode->stop_rewards[step]))
            loss += pull(agent, step, index, STOP, episode->stop_rewards[step]);
        if (action == STOP) {
            after = episode->stop_rewards[step];
            continue;
        }
        bool broke = step == episode->length - 1;
        float expected = broke ? 0 : worth_of_state(agent, step + 1, index);
        after = episode->rewards[step] +
                lesson->discount * (expected + lesson->trace * (after - expected));
        loss += pull(agent, step, index, action, after);
    }
    return loss;
}

double dqn_learn(Dqn *agent, Random *random) {
    const Lesson *lesson = &agent->lesson;
    int *picks = memory_new((size_t)lesson->batch, sizeof *picks);
    for (int i = 0; i < lesson->batch; i++) {
        picks[i] = random_below(random, dqn_remembered(agent));
        load_episode(agent, &agent->replay[picks[i]], i);
    }
    network_forward(&agent->network, &agent->batch, 0, lesson->steps + 1);
    network_forward(&agent->target, &agent->target_batch, 0, lesson->steps + 1);
    memset(agent->slopes.values, 0,
           row_start(&agent->slopes, lesson->steps + 1, 0, agent->network.shape.outputs) *
               sizeof(float));
    double loss = 0;
    for (int i = 0; i < lesson->batch; i++)
        loss += judge_episode(agent, &agent->replay[picks[i]], i);
    network_backward(&agent->network, &agent->batch, &agent->slopes, agent->gradient);
    float left = lesson->updates
                     ? fmaxf(least_rate, 1 - (float)agent->adam.steps / (float)lesson->updates)
                     : 1;
    adam_step(&agent->adam, left * lesson->rate, agent->gradient, agent->network.parameters);
    if (agent->adam.steps % lesson->refresh == 0)
        network_copy(&agent->target, &agent->network);
    free(picks);
    return loss / lesson->batch;
}

void actor_init(Actor *actor, const Network *network) {
    *actor = (Actor){.network = network};
    activations_init(&actor->activations, network->shape, MOST_STEPS + 1, 1);
}

void actor_release(Actor *actor) {
    activations_release(&actor->activations);
}

const float *actor_see(Actor *actor, const float *observation, int before) {
    Shape shape = actor->network->shape;
    Activations *activations = &actor->activations;
    int step = actor->step++;
    set_input(shape, activations->inputs + row_start(activations, step, 0, shape.inputs),
              observation, before);
    network_forward(actor->network, activations, step, 1);
    return activations->values + row_start(activations, step, 0, shape.outputs);
}
