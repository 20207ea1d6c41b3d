#include "train/checkpoint.h"
#include "train/serialise.h"

#include <limits.h>

enum { POINT_SIZE = sizeof(CurvePoint) / sizeof(float) };

static const size_t checkpoint_limit = (size_t)4 << 30;

static long short_identity(const Training *training) {
    return (long)(training->identity >> 1);
}

bool checkpoint_save(const Training *training, const char *path, Error *error) {
    const Dqn *agent = &training->agent;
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
    tensors_put(&tensors, "curve", (const float *)training->log.curve, CURVE_POINTS, POINT_SIZE);
    serialise_sequences(&tensors, training->best_sequences, training->count);
    serialise_episodes(&tensors, &training->policy, agent->replay, dqn_remembered(agent));
    bool saved = tensors_save(&tensors, path, error);
    tensors_release(&tensors);
    return saved;
}

static bool get_agent(const Tensors *tensors, Training *training) {
    Dqn *agent = &training->agent;
    long seen = tensors_number(tensors, "seen", INT_MAX);
    training->draws = tensors_number(tensors, "draws", LONG_MAX);
    if (seen < 0 || training->draws < 0 || training->policy.episodes < 0 ||
        training->policy.steps != training->train_options->steps)
        return false;
    training_start_agent(training);
    int count = agent->network.count;
    agent->seen = (int)seen;
    agent->adam.steps = (int)tensors_number(tensors, "updates", INT_MAX);
    bool found =
        tensors_get(tensors, "learner", agent->network.parameters, 1, count) &&
        tensors_get(tensors, "target", agent->target.parameters, 1, count) &&
        tensors_get(tensors, "adam.means", agent->adam.means, 1, count) &&
        tensors_get(tensors, "adam.squares", agent->adam.squares, 1, count) &&
        tensors_get(tensors, "curve", (float *)training->log.curve, CURVE_POINTS, POINT_SIZE);
    if (!found)
        return false;
    if (!deserialise_sequences(tensors, &training->policy, training->best_sequences,
                               training->count))
        return false;
    return deserialise_episodes(tensors, &training->policy, agent->replay, dqn_remembered(agent));
}

static bool restore(const Tensors *tensors, const char *path, Training *training, Error *error) {
    if (!policy_get(tensors, path, &training->policy, error))
        return false;
    if (tensors_number(tensors, "training", LONG_MAX) != short_identity(training))
        return error_set(error, ERROR_USAGE,
                         "%s belongs to an unfinished training with other programs or options",
                         path);
    if (!get_agent(tensors, training))
        return error_set(error, ERROR_USAGE, "%s is damaged", path);
    return true;
}

bool checkpoint_load(Training *training, const char *path, Error *error) {
    Tensors tensors;
    bool loaded = tensors_load(path, checkpoint_limit, &tensors, error);
    if (loaded)
        loaded = restore(&tensors, path, training, error);
    tensors_release(&tensors);
    if (!loaded)
        error_note(error, "To start again, remove %s or give another -o.", path);
    return loaded;
}
