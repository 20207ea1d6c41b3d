#include "ml/dqn.h"

#include "util/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const float least_rate_share = 0.05F;

// A network's inputs are an observation, followed by the previous action as a one-hot vector.
static int observed_size(Shape shape) {
    return shape.inputs - shape.outputs;
}

void dqn_init(Dqn *dqn, Shape shape, DqnOptions lesson, Random *random) {
    *dqn = (Dqn){.lesson = lesson};
    network_init(&dqn->network, shape, random);
    network_init(&dqn->target, shape, NULL);
    network_copy(&dqn->target, &dqn->network);
    adam_init(&dqn->adam, dqn->network.count);
    dqn->replay = memory_new((size_t)lesson.capacity, sizeof(Episode));
    dqn->gradient = memory_new((size_t)dqn->network.count, sizeof(float));
    activations_init(&dqn->batch, shape, lesson.steps + 1, lesson.batch);
    activations_init(&dqn->target_batch, shape, lesson.steps + 1, lesson.batch);
    activations_init(&dqn->slopes, shape, lesson.steps + 1, lesson.batch);
}

void dqn_release(Dqn *dqn) {
    for (int i = 0; i < dqn_remembered(dqn); i++)
        free(dqn->replay[i].observations);
    free(dqn->replay);
    free(dqn->gradient);
    activations_release(&dqn->batch);
    activations_release(&dqn->target_batch);
    activations_release(&dqn->slopes);
    adam_release(&dqn->adam);
    network_release(&dqn->target);
    network_release(&dqn->network);
    *dqn = (Dqn){0};
}

void dqn_remember(Dqn *dqn, const Episode *episode) {
    Episode *slot = &dqn->replay[dqn->seen++ % dqn->lesson.capacity];
    free(slot->observations);
    *slot = *episode;
}

int dqn_remembered(const Dqn *dqn) {
    return dqn->seen < dqn->lesson.capacity ? dqn->seen : dqn->lesson.capacity;
}

int best_action(const float *values, int count) {
    int best = 0;
    for (int action = 1; action < count; action++)
        if (values[action] > values[best])
            best = action;
    return best;
}

static size_t row_start(const Activations *activations, int step, int episode, int width) {
    return ((size_t)step * (size_t)activations->episodes + (size_t)episode) * (size_t)width;
}

static void set_input(Shape shape, float *input, const float *observation, int previous_action) {
    int observed = observed_size(shape);
    memcpy(input, observation, (size_t)observed * sizeof(float));
    for (int action = 0; action < shape.outputs; action++)
        input[observed + action] = action == previous_action ? 1 : 0;
}

// Rows past an episode's end keep their stale content, since nothing depends on them.
static void load_episode(Dqn *dqn, const Episode *episode, int index) {
    Shape shape = dqn->network.shape;
    for (int step = 0; step < episode->length; step++) {
        size_t start = row_start(&dqn->batch, step, index, shape.inputs);
        set_input(shape, dqn->batch.inputs + start,
                  episode->observations + (size_t)step * (size_t)observed_size(shape),
                  step ? episode->actions[step - 1] : STOP);
        memcpy(dqn->target_batch.inputs + start, dqn->batch.inputs + start,
               (size_t)shape.inputs * sizeof(float));
    }
}

// Returns the value of the best action at a state of the batch.
static float state_value(const Dqn *dqn, int step, int index) {
    int outputs = dqn->network.shape.outputs;
    size_t start = row_start(&dqn->batch, step, index, outputs);
    const float *target_values = dqn->target_batch.values + start;
    const float *choosing = dqn->lesson.double_q ? dqn->batch.values + start : target_values;
    return target_values[step == dqn->lesson.steps ? STOP : best_action(choosing, outputs)];
}

// Returns the Huber loss of one value, and sets the loss's derivative by that value.
static double huber_loss(Dqn *dqn, int step, int index, int action, float target) {
    size_t at = row_start(&dqn->batch, step, index, dqn->network.shape.outputs) + (size_t)action;
    float huber_delta = dqn->lesson.huber_delta, residual = dqn->batch.values[at] - target;
    float slope = fmaxf(-huber_delta, fminf(huber_delta, residual));
    dqn->slopes.values[at] = slope / (float)dqn->lesson.batch;
    return slope * (residual - slope / 2);
}

static double episode_loss(Dqn *dqn, const Episode *episode, int index) {
    const DqnOptions *lesson = &dqn->lesson;
    double loss = 0;
    float later_return = 0; // the return from the state after this one
    for (int step = episode->length; step-- > 0;) {
        int action = episode->actions[step];
        if (!isnan(episode->stop_rewards[step]))
            loss += huber_loss(dqn, step, index, STOP, episode->stop_rewards[step]);
        if (action == STOP) {
            later_return = episode->stop_rewards[step];
            continue;
        }
        bool failed = step == episode->length - 1;
        float expected = failed ? 0 : state_value(dqn, step + 1, index);
        later_return = episode->rewards[step] +
                       lesson->discount * (expected + lesson->trace * (later_return - expected));
        loss += huber_loss(dqn, step, index, action, later_return);
    }
    return loss;
}

static float learning_rate(const Dqn *dqn) {
    const DqnOptions *lesson = &dqn->lesson;
    if (!lesson->updates)
        return lesson->rate;
    return fmaxf(least_rate_share, 1 - (float)dqn->adam.steps / (float)lesson->updates) *
           lesson->rate;
}

double dqn_learn(Dqn *dqn, Random *random) {
    const DqnOptions *lesson = &dqn->lesson;
    int *picks = memory_new((size_t)lesson->batch, sizeof *picks);
    for (int i = 0; i < lesson->batch; i++) {
        picks[i] = random_below(random, dqn_remembered(dqn));
        load_episode(dqn, &dqn->replay[picks[i]], i);
    }
    network_forward(&dqn->network, &dqn->batch, 0, lesson->steps + 1);
    network_forward(&dqn->target, &dqn->target_batch, 0, lesson->steps + 1);
    memset(dqn->slopes.values, 0,
           row_start(&dqn->slopes, lesson->steps + 1, 0, dqn->network.shape.outputs) *
               sizeof(float));
    double loss = 0;
    for (int i = 0; i < lesson->batch; i++)
        loss += episode_loss(dqn, &dqn->replay[picks[i]], i);
    network_backward(&dqn->network, &dqn->batch, &dqn->slopes, dqn->gradient);
    adam_step(&dqn->adam, learning_rate(dqn), dqn->gradient, dqn->network.parameters);
    if (dqn->adam.steps % lesson->refresh == 0)
        network_copy(&dqn->target, &dqn->network);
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

const float *actor_see(Actor *actor, const float *observation, int previous_action) {
    Shape shape = actor->network->shape;
    Activations *activations = &actor->activations;
    int step = actor->step++;
    set_input(shape, activations->inputs + row_start(activations, step, 0, shape.inputs),
              observation, previous_action);
    network_forward(actor->network, activations, step, 1);
    return activations->values + row_start(activations, step, 0, shape.outputs);
}
