#include "train/serialise.h"

#include "util/memory.h"

#include <stdlib.h>
#include <string.h>

enum { STATES = MOST_STEPS + 1 };

typedef struct {
    float length, actions[STATES], rewards[STATES], stop_rewards[STATES];
} EpisodeRow;

enum { ROW_SIZE = sizeof(EpisodeRow) / sizeof(float) };

static EpisodeRow row_of(const int *actions, int length) {
    EpisodeRow row = {.length = (float)length};
    for (int i = 0; i < length; i++)
        row.actions[i] = (float)actions[i];
    return row;
}

// The tests are written so that a NaN fails them.
static bool read_row(const EpisodeRow *row, const Policy *policy, int most, int *actions,
                     int *length) {
    *length = 0;
    if (!(row->length >= 0 && row->length <= (float)most))
        return false;
    int count = (int)row->length;
    for (int i = 0; i < count; i++) {
        if (!(row->actions[i] >= 0 && row->actions[i] < (float)policy->actions.count))
            return false;
        actions[i] = (int)row->actions[i];
    }
    *length = count;
    return true;
}

void serialise_episodes(Tensors *tensors, const Policy *policy, const Episode *episodes,
                        int count) {
    int size = policy->observer.size, states = 0;
    EpisodeRow *rows = memory_new((size_t)count, sizeof *rows);
    Buffer observations = {0};
    for (int i = 0; i < count; i++) {
        const Episode *episode = &episodes[i];
        rows[i] = row_of(episode->actions, episode->length);
        memcpy(rows[i].rewards, episode->rewards, sizeof episode->rewards);
        memcpy(rows[i].stop_rewards, episode->stop_rewards, sizeof episode->stop_rewards);
        buffer_append(&observations, episode->observations,
                      (size_t)episode->length * (size_t)size * sizeof(float));
        states += episode->length;
    }
    tensors_put(tensors, "replay", (const float *)rows, count, ROW_SIZE);
    tensors_put(tensors, "replay.observations", (const float *)observations.data, states, size);
    buffer_release(&observations);
    free(rows);
}

// `observations` has a row for each of `states` states.
static bool read_episodes(const EpisodeRow *rows, const float *observations, int states,
                          const Policy *policy, Episode *episodes, int count) {
    size_t size = (size_t)policy->observer.size;
    int used = 0;
    for (int i = 0; i < count; i++) {
        Episode *episode = &episodes[i];
        if (!read_row(&rows[i], policy, policy->steps + 1, episode->actions, &episode->length))
            return false;
        if (used + episode->length > states)
            return false;
        size_t bytes = (size_t)episode->length * size * sizeof(float);
        episode->observations = memory_new(bytes, 1);
        memcpy(episode->observations, observations + (size_t)used * size, bytes);
        memcpy(episode->rewards, rows[i].rewards, sizeof episode->rewards);
        memcpy(episode->stop_rewards, rows[i].stop_rewards, sizeof episode->stop_rewards);
        used += episode->length;
    }
    return true;
}

bool deserialise_episodes(const Tensors *tensors, const Policy *policy, Episode *episodes,
                          int count) {
    int size = policy->observer.size, states = tensors_rows(tensors, "replay.observations");
    if (states < 0 || states > count * STATES)
        return false;
    EpisodeRow *rows = memory_new((size_t)count, sizeof *rows);
    float *observations = memory_new((size_t)states, (size_t)size * sizeof(float));
    bool valid = tensors_get(tensors, "replay", (float *)rows, count, ROW_SIZE) &&
                 tensors_get(tensors, "replay.observations", observations, states, size);
    if (valid)
        valid = read_episodes(rows, observations, states, policy, episodes, count);
    free(observations);
    free(rows);
    return valid;
}

void serialise_sequences(Tensors *tensors, const ActionSequence *sequences, int count) {
    EpisodeRow *rows = memory_new((size_t)count, sizeof *rows);
    for (int i = 0; i < count; i++) {
        rows[i] = row_of(sequences[i].actions, sequences[i].length);
        rows[i].rewards[0] = sequences[i].gain;
    }
    tensors_put(tensors, "routes", (const float *)rows, count, ROW_SIZE);
    free(rows);
}

bool deserialise_sequences(const Tensors *tensors, const Policy *policy, ActionSequence *sequences,
                           int count) {
    EpisodeRow *rows = memory_new((size_t)count, sizeof *rows);
    bool valid = tensors_get(tensors, "routes", (float *)rows, count, ROW_SIZE);
    for (int i = 0; valid && i < count; i++) {
        ActionSequence *sequence = &sequences[i];
        valid = read_row(&rows[i], policy, policy->steps, sequence->actions, &sequence->length);
        sequence->gain = rows[i].rewards[0];
    }
    free(rows);
    return valid;
}
