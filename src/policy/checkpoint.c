// A checkpoint is a model with more in it: the agent, its replay, the best routes and the curve.
#include "base/memory.h"
#include "policy/training.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { STATES = MOST_STEPS + 1, STRETCH_SIZE = sizeof(Stretch) / sizeof(float) };

// Routes and episodes are kept as rows of these.
typedef struct {
    float length, actions[STATES], rewards[STATES], stop_rewards[STATES];
} Row;

enum { ROW_SIZE = sizeof(Row) / sizeof(float) };

static const size_t checkpoint_limit = (size_t)4 << 30;

static Row row_of(const int *actions, int length) {
    Row row = {(float)length};
    for (int i = 0; i < length; i++)
        row.actions[i] = (float)actions[i];
    return row;
}

static bool read_row(const Row *row, const Policy *policy, int most, int *actions, int *length) {
    bool sound = row->length >= 0 && row->length <= (float)most;
    *length = sound ? (int)row->length : 0;
    for (int i = 0; sound && i < *length; i++) {
        sound = row->actions[i] >= 0 && row->actions[i] < (float)policy->actions.count;
        actions[i] = sound ? (int)row->actions[i] : STOP;
    }
    return sound;
}

static void put_replay(const Training *training, Tensors *tensors) {
    int count = agent_remembered(&training->agent), size = training->policy.observer.size,
        states = 0;
    Row *rows = memory_new((size_t)count, sizeof *rows);
    Buffer seen = {0};
    for (int i = 0; i < count; i++) {
        const Episode *episode = &training->agent.replay[i];
        rows[i] = row_of(episode->actions, episode->length);
        memcpy(rows[i].rewards, episode->rewards, sizeof episode->rewards);
        memcpy(rows[i].stop_rewards, episode->stop_rewards, sizeof episode->stop_rewards);
        buffer_append(&seen, episode->observations,
                      (size_t)episode->length * (size_t)size * sizeof(float));
        states += episode->length;
    }
    tensors_put(tensors, "replay", (const float *)rows, count, ROW_SIZE);
    tensors_put(tensors, "replay.observations", (const float *)seen.data, states, size);
    buffer_release(&seen);
    free(rows);
}

static bool get_replay(const Tensors *tensors, Training *training) {
    Agent *agent = &training->agent;
    int count = agent_remembered(agent), size = training->policy.observer.size,
        states = tensors_rows(tensors, "replay.observations");
    Row *rows = memory_new((size_t)count, sizeof *rows);
    bool sound = states >= 0 && states <= count * STATES;
    float *seen = memory_new(sound ? (size_t)states : 0, (size_t)size * sizeof(float));
    sound = sound && tensors_get(tensors, "replay", (float *)rows, count, ROW_SIZE) &&
            tensors_get(tensors, "replay.observations", seen, states, size);
    for (int i = 0, at = 0; sound && i < count; i++) {
        Episode *episode = &agent->replay[i];
        sound = read_row(&rows[i], &training->policy, training->policy.steps + 1, episode->actions,
                         &episode->length) &&
                at + episode->length <= states;
        size_t bytes = sound ? (size_t)episode->length * (size_t)size * sizeof(float) : 0;
        episode->observations =
            memcpy(memory_new(bytes, 1), seen + (size_t)at * (size_t)size, bytes);
        memcpy(episode->rewards, rows[i].rewards, sizeof episode->rewards);
        memcpy(episode->stop_rewards, rows[i].stop_rewards, sizeof episode->stop_rewards);
        at += episode->length;
    }
    free(seen);
    free(rows);
    return sound;
}

static void put_routes(const Training *training, Tensors *tensors) {
    Row *rows = memory_new((size_t)training->count, sizeof *rows);
    for (int i = 0; i < training->count; i++) {
        rows[i] = row_of(training->bests[i].actions, training->bests[i].length);
        rows[i].rewards[0] = training->bests[i].gain;
    }
    tensors_put(tensors, "routes", (const float *)rows, training->count, ROW_SIZE);
    free(rows);
}

static bool get_routes(const Tensors *tensors, Training *training) {
    Row *rows = memory_new((size_t)training->count, sizeof *rows);
    bool sound = tensors_get(tensors, "routes", (float *)rows, training->count, ROW_SIZE);
    for (int i = 0; sound && i < training->count; i++) {
        Route *route = &training->bests[i];
        sound = read_row(&rows[i], &training->policy, training->policy.steps, route->actions,
                         &route->length);
        route->gain = rows[i].rewards[0];
    }
    free(rows);
    return sound;
}

static long short_identity(const Training *training) {
    return (long)(training->identity >> 1);
}

bool checkpoint_save(const Training *training, const char *path, Error *error) {
    const Agent *agent = &training->agent;
    int count = agent->network.count;
    Tensors tensors = {0};
    policy_put(&training->policy, &tensors);
    tensors_put_number(&tensors, "training", short_identity(training));
    tensors_put_number(&tensors, "draws", training->draws);
    tensors_put_number(&tensors, "seen", agent->seen);
    tensors_put_number(&tensors, "updates", agent->adam.steps);
    tensors_put(&tensors, "learner", agent->network.parameters, 1, count);
    tensors_put(&tensors, "target", agent->target.parameters, 1, count);
    tensors_put(&tensors, "adam.means", agent->adam.means, 1, count);
    tensors_put(&tensors, "adam.squares", agent->adam.squares, 1, count);
    tensors_put(&tensors, "curve", (const float *)training->record.curve, CURVE_POINTS,
                STRETCH_SIZE);
    put_routes(training, &tensors);
    put_replay(training, &tensors);
    bool saved = tensors_save(&tensors, path, error);
    tensors_release(&tensors);
    return saved;
}

static bool get_agent(const Tensors *tensors, Training *training) {
    Agent *agent = &training->agent;
    long seen = tensors_number(tensors, "seen", INT_MAX);
    training->draws = tensors_number(tensors, "draws", LONG_MAX);
    if (seen < 0 || training->draws < 0 || training->policy.episodes < 0 ||
        training->policy.steps != training->course->steps)
        return false;
    training_start_agent(training);
    int count = agent->network.count;
    agent->seen = (int)seen;
    agent->adam.steps = (int)tensors_number(tensors, "updates", INT_MAX);
    return tensors_get(tensors, "learner", agent->network.parameters, 1, count) &&
           tensors_get(tensors, "target", agent->target.parameters, 1, count) &&
           tensors_get(tensors, "adam.means", agent->adam.means, 1, count) &&
           tensors_get(tensors, "adam.squares", agent->adam.squares, 1, count) &&
           tensors_get(tensors, "curve", (float *)training->record.curve, CURVE_POINTS,
                       STRETCH_SIZE) &&
           get_routes(tensors, training) && get_replay(tensors, training);
}

bool checkpoint_load(Training *training, const char *path, Error *error) {
    Tensors tensors;
    bool loaded =
        tensors_load(path, checkpoint_limit, &tensors, error) &&
        policy_get(&tensors, path, &training->policy, error) &&
        (tensors_number(&tensors, "training", LONG_MAX) == short_identity(training) ||
         error_set(error, ERROR_USAGE,
                   "%s is of an unfinished training with other programs or options", path)) &&
        (get_agent(&tensors, training) || error_set(error, ERROR_USAGE, "%s is damaged", path));
    tensors_release(&tensors);
    return loaded || error_note(error, "To start afresh, remove %s or give another -o.", path);
}
