#include "train/serialise.h"

#include "util/memory.h"

#include <stdlib.h>
#include <string.h>

enum { STATES = MOST_STEPS + 1 };

typedef struct {
    float length, actions[STATES], rewards[STATES], stop_rewards[STATES];
} Row;

enum { ROW_SIZE = sizeof(Row) / sizeof(float) };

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

void serialise_episodes(Tensors *tensors, const Policy *policy, const Episode *episodes,
                        int count) {
    int size = policy->observer.size, states = 0;
    Row *rows = memory_new((size_t)count, sizeof *rows);
    Buffer seen = {0};
    for (int i = 0; i < count; i++) {
        const Episode *episode = &episodes[i];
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

bool deserialise_episodes(const Tensors *tensors, const Policy *policy, Episode *episodes,
                          int count) {
    int size = policy->observer.size, states = tensors_rows(tensors, "replay.observations");
    Row *rows = memory_new((size_t)count, sizeof *rows);
    bool sound = states >= 0 && states <= count * STATES;
    float *seen = memory_new(sound ? (size_t)states : 0, (size_t)size * sizeof(float));
    sound = sound && tensors_get(tensors, "replay", (float *)rows, count, ROW_SIZE) &&
            tensors_get(tensors, "replay.observations", seen, states, size);
    for (int i = 0, at = 0; sound && i < count; i++) {
        Episode *episode = &episodes[i];
        sound = read_row(&rows[i], policy, policy->steps + 1, episode->actions, &episode->length) &&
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

void serialise_sequences(Tensors *tensors, const ActionSequence *routes, int count) {
    Row *rows = memory_new((size_t)count, sizeof *rows);
    for (int i = 0; i < count; i++) {
        rows[i] = row_of(routes[i].actions, routes[i].length);
        rows[i].rewards[0] = routes[i].gain;
    }
    tensors_put(tensors, "routes", (const float *)rows, count, ROW_SIZE);
    free(rows);
}

bool deserialise_sequences(const Tensors *tensors, const Policy *policy, ActionSequence *routes,
                           int count) {
    Row *rows = memory_new((size_t)count, sizeof *rows);
    bool sound = tensors_get(tensors, "routes", (float *)rows, count, ROW_SIZE);
    for (int i = 0; sound && i < count; i++) {
        ActionSequence *route = &routes[i];
        sound = read_row(&rows[i], policy, policy->steps, route->actions, &route->length);
        route->gain = rows[i].rewards[0];
    }
    free(rows);
    return sound;
}
