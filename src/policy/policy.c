#include "policy/policy.h"

#include "recipe/pass_order.h"
#include "toolchain/compiler.h"
#include "util/file.h"
#include "util/memory.h"
#include "util/path.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define KIND "honecc policy"

enum { MODEL_LIMIT = 256 << 20 };

void policy_release(Policy *policy) {
    strings_release(&policy->actions);
    strings_release(&policy->portfolio);
    observer_release(&policy->observer);
    network_release(&policy->network);
    *policy = (Policy){0};
}

char *policy_path(const char *named, Cost cost) {
    return named ? text_copy(named)
                 : path_of_model(cost == COST_SIZE ? "size.safetensors" : "time.safetensors");
}

static void put_list(Tensors *tensors, const char *name, const char *const *words, int count,
                     uint64_t chosen, const char *separator) {
    Buffer text = {0};
    for (int i = 0; i < count; i++)
        if (chosen >> i & 1)
            buffer_format(&text, "%s%s", text.size ? separator : "", words[i]);
    tensors_put_text(tensors, name, buffer_text(&text));
    buffer_release(&text);
}

void policy_put(const Policy *policy, Tensors *tensors) {
    const Observer *observer = &policy->observer;
    const Network *network = &policy->network;
    tensors_put_text(tensors, "kind", KIND);
    tensors_put_number(tensors, "version", POLICY_VERSION);
    tensors_put_text(tensors, "llvm", HONECC_LLVM_VERSION);
    tensors_put_text(tensors, "cost", cost_names[policy->cost]);
    tensors_put_text(tensors, "action_space", space_names[policy->space]);
    put_list(tensors, "actions", (const char *const *)policy->actions.items, policy->actions.count,
             UINT64_MAX, " ");
    put_list(tensors, "repertoire", (const char *const *)policy->portfolio.items,
             policy->portfolio.count, UINT64_MAX, ";");
    put_list(tensors, "observation", part_names, PART_COUNT, observer->parts, " ");
    tensors_put_number(tensors, "steps", policy->steps);
    tensors_put_number(tensors, "dimensions", observer->vocabulary.dimensions);
    tensors_put_number(tensors, "hidden", network->shape.hidden);
    tensors_put_number(tensors, "memory", network->shape.memory);
    tensors_put_number(tensors, "forgets", network->shape.forgets);
    tensors_put_number(tensors, "episodes", policy->episodes);
    tensors_put_number(tensors, "programs", policy->programs);
    tensors_put(tensors, "vocabulary", observer->vocabulary.vectors, ENTITIES,
                observer->vocabulary.dimensions);
    tensors_put(tensors, "means", observer->means, 1, observer->size);
    tensors_put(tensors, "scales", observer->scales, 1, observer->size);
    for (const Layer *layer = network->layers; layer < network->layers + LAYER_COUNT; layer++) {
        char *weights = text_format("%s.weight", layer->name),
             *biases = text_format("%s.bias", layer->name);
        tensors_put(tensors, weights, network->parameters + layer->weights, layer->outputs,
                    layer->inputs);
        tensors_put(tensors, biases, network->parameters + layer->biases, 1, layer->outputs);
        free(weights);
        free(biases);
    }
}

bool policy_save(const Policy *policy, const char *path, Error *error) {
    Tensors tensors = {0};
    policy_put(policy, &tensors);
    bool saved = tensors_save(&tensors, path, error);
    tensors_release(&tensors);
    return saved;
}

static const char *text_of(const Tensors *tensors, const char *name) {
    const char *text = tensors_text(tensors, name);
    return text ? text : "";
}

static bool get_observer(const Tensors *tensors, Observer *observer) {
    Strings names = {0};
    strings_split(&names, text_of(tensors, "observation"), " ");
    unsigned parts = 0;
    for (int i = 0; i < names.count; i++) {
        int part = text_index(names.items[i], part_names);
        parts |= 1U << (part < 0 ? PART_COUNT : part);
    }
    strings_release(&names);
    int dimensions = (int)tensors_number(tensors, "dimensions", MOST_DIMENSIONS);
    if (dimensions < 1 || parts >> PART_COUNT)
        return false;
    Vocabulary vocabulary = {.dimensions = dimensions,
                             .vectors = memory_new((size_t)dimensions * ENTITIES, sizeof(float))};
    observer_init(observer, parts, vocabulary);
    return tensors_get(tensors, "vocabulary", observer->vocabulary.vectors, ENTITIES, dimensions) &&
           tensors_get(tensors, "means", observer->means, 1, observer->size) &&
           tensors_get(tensors, "scales", observer->scales, 1, observer->size);
}

static bool get_actions(const Tensors *tensors, Policy *policy) {
    strings_add(&policy->actions, "");
    strings_split(&policy->actions, text_of(tensors, "actions"), " ");
    policy->steps = (int)tensors_number(tensors, "steps", MOST_STEPS);
    if (policy->steps <= 0 || policy->actions.count <= ACTION_ALL ||
        policy->actions.count > MOST_ACTIONS)
        return false;
    for (int i = 1; i < policy->actions.count; i++)
        if (!order_is_valid(policy->actions.items[i]))
            return false;
    return true;
}

static bool get_portfolio(const Tensors *tensors, Policy *policy) {
    strings_split(&policy->portfolio, text_of(tensors, "repertoire"), ";");
    bool valid = policy->portfolio.count <= MOST_PORTFOLIO;
    for (int i = 0; valid && i < policy->portfolio.count; i++) {
        Strings steps = {0};
        strings_split(&steps, policy->portfolio.items[i], " ");
        valid = steps.count <= policy->steps;
        for (int step = 0; valid && step < steps.count; step++)
            valid = strings_find(&policy->actions, steps.items[step]) >= 0;
        strings_release(&steps);
    }
    return valid;
}

static bool get_layer(const Tensors *tensors, const Layer *layer, float *parameters) {
    char *weights = text_format("%s.weight", layer->name);
    char *biases = text_format("%s.bias", layer->name);
    bool found =
        tensors_get(tensors, weights, parameters + layer->weights, layer->outputs, layer->inputs);
    if (found)
        found = tensors_get(tensors, biases, parameters + layer->biases, 1, layer->outputs);
    free(weights);
    free(biases);
    return found;
}

static bool get_network(const Tensors *tensors, Policy *policy) {
    Network *network = &policy->network;
    Shape shape = {.inputs = policy->observer.size + policy->actions.count,
                   .hidden = (int)tensors_number(tensors, "hidden", MOST_WIDTH),
                   .memory = (int)tensors_number(tensors, "memory", MOST_WIDTH),
                   .outputs = policy->actions.count,
                   .forgets = tensors_number(tensors, "forgets", 1) == 1};
    if (shape.hidden <= 0 || shape.memory <= 0)
        return false;
    network_init(network, shape, NULL);
    for (int i = 0; i < LAYER_COUNT; i++)
        if (!get_layer(tensors, &network->layers[i], network->parameters))
            return false;
    return true;
}

static bool refuse_damaged(const char *path, Error *error) {
    error_set(error, ERROR_USAGE, "the model %s is damaged", path);
    return error_note(error, "Copy it again, or retrain it.");
}

static bool check_kind(const Tensors *tensors, const char *path, Error *error) {
    long version = tensors_number(tensors, "version", INT_MAX);
    if (!text_equal(tensors_text(tensors, "kind"), KIND))
        return error_set(error, ERROR_USAGE, "%s is not a honecc model; `honecc train` makes one",
                         path);
    if (version > POLICY_VERSION) {
        error_set(error, ERROR_USAGE,
                  "the model %s has format version %ld, and this honecc reads up to %d", path,
                  version, POLICY_VERSION);
        return error_note(error, "It was written by a newer honecc: upgrade to use it.");
    }
    return true;
}

static bool check_header(const Tensors *tensors, const char *path, Error *error) {
    if (!check_kind(tensors, path, error))
        return false;
    if (!text_equal(text_of(tensors, "llvm"), HONECC_LLVM_VERSION))
        return error_set(
            error, ERROR_USAGE,
            "the model %s is for LLVM %.20s, and this honecc for LLVM " HONECC_LLVM_VERSION
            "; train it again",
            path, text_of(tensors, "llvm"));
    if (text_index(text_of(tensors, "action_space"), space_names) < 0)
        return error_set(
            error, ERROR_USAGE,
            "the model %s is for the action space '%.40s', which this honecc lacks; train it again",
            path, text_of(tensors, "action_space"));
    if (!tensors_checksum_matches(tensors))
        return refuse_damaged(path, error);
    return true;
}

bool policy_get(const Tensors *tensors, const char *path, Policy *policy, Error *error) {
    *policy = (Policy){0};
    if (!check_header(tensors, path, error))
        return false;
    int cost = text_index(text_of(tensors, "cost"), cost_names);
    policy->cost = (Cost)cost;
    policy->space = (ActionSpace)text_index(text_of(tensors, "action_space"), space_names);
    policy->episodes = tensors_number(tensors, "episodes", INT_MAX);
    policy->programs = tensors_number(tensors, "programs", INT_MAX);
    if (cost < 0 || !get_actions(tensors, policy) || !get_portfolio(tensors, policy))
        return refuse_damaged(path, error);
    if (!get_observer(tensors, &policy->observer) || !get_network(tensors, policy))
        return refuse_damaged(path, error);
    return true;
}

bool policy_load(const char *path, Policy *policy, Error *error) {
    *policy = (Policy){0};
    if (!file_exists(path))
        return error_set(error, ERROR_USAGE, "there is no model %s; `honecc train` makes one",
                         path);
    Tensors tensors = {0};
    bool loaded = tensors_load(path, MODEL_LIMIT, &tensors, error);
    if (loaded)
        loaded = policy_get(&tensors, path, policy, error);
    tensors_release(&tensors);
    return loaded;
}

static bool is_empty_file(const char *path) {
    Mapping content = {0};
    Error ignored;
    if (!file_exists(path) || !file_map(path, &content, &ignored))
        return false;
    bool empty = content.size == 0;
    mapping_release(&content);
    return empty;
}

bool policy_may_replace(const char *path, Error *error) {
    if (!hash_stamp(path) || is_empty_file(path))
        return true;
    Tensors tensors = {0};
    bool is_model = tensors_load(path, MODEL_LIMIT, &tensors, error);
    if (is_model)
        is_model = check_kind(&tensors, path, error);
    tensors_release(&tensors);
    if (!is_model)
        error_note(error, "It is left as it is. Remove it, or give another -o.");
    return is_model;
}

bool policy_prepare_pool(const Policy *policy, const char *path, WorkerPool *pool, Error *error) {
    if (cost_level(policy->cost) != pool->stock.level)
        return error_set(
            error, ERROR_USAGE,
            "the model %s has learned to lower %s, and is of no use for %s; give another, or none",
            path, cost_names[policy->cost], pool->stock.level == 'z' ? "size" : "speed");
    char *missing = NULL;
    for (int i = 1; !missing && i < policy->actions.count; i++)
        missing = default_pipeline_missing_pass(&pool->stock, policy->actions.items[i]);
    bool suits = !missing;
    if (missing)
        error_set(error, ERROR_USAGE,
                  "the model %s is for another action space: the pipeline of " CLANG
                  " has no %s; train it again",
                  path, missing);
    free(missing);
    pool->with_flow = policy->observer.parts >> PART_FLOW & 1;
    return suits;
}
