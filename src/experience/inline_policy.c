#include "experience/inline_policy.h"

#include "util/json.h"
#include "util/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { FILE_LIMIT = 16 << 20 };

// A larger saving counts as this much, so that one change cannot decide for all.
static const float greatest_saving = 100;

static const TreeSettings tree_settings = {
    .trees = 60, .depth = 5, .learning_rate = 0.15, .least_leaf = 30};

static bool read_change(const json_t *row, InlineChange *change) {
    for (size_t i = 0; i < INLINE_FEATURE_COUNT; i++)
        change->features[i] = (float)json_number_value(json_array_get(row, i));
    change->saved = (float)json_number_value(json_array_get(row, INLINE_FEATURE_COUNT));
    return json_array_size(row) == INLINE_FEATURE_COUNT + 1;
}

bool inline_changes_load(const char *path, InlineChanges *changes, Error *error) {
    json_t *root = json_read_file(path, FILE_LIMIT, 0, error);
    if (!root)
        return false;
    bool valid = true;
    int family = 0;
    const char *name;
    json_t *rows;
    json_object_foreach (root, name, rows) {
        for (size_t i = 0; i < json_array_size(rows); i++) {
            InlineChange *change = APPEND(changes->items, changes->count);
            change->family = family;
            valid &= read_change(json_array_get(rows, i), change);
        }
        family++;
    }
    json_decref(root);
    if (!valid || !changes->count)
        return error_set(error, ERROR_MACHINE, "%s is damaged; install honecc again", path);
    return true;
}

// The caller frees the features and the estimates.
static TreeInputs inputs_of(const InlineChanges *changes) {
    float *features = memory_new((size_t)changes->count, sizeof changes->items->features);
    float *estimates = memory_new((size_t)changes->count, sizeof *estimates);
    for (size_t i = 0; i < (size_t)changes->count; i++) {
        memcpy(features + i * INLINE_FEATURE_COUNT, changes->items[i].features,
               sizeof changes->items->features);
        estimates[i] = 1;
    }
    return (TreeInputs){features, estimates, changes->count, INLINE_FEATURE_COUNT};
}

static void inputs_release(TreeInputs inputs) {
    free((void *)inputs.features);
    free((void *)inputs.estimates);
}

bool inline_policy_predict(const InlineChanges *measured, InlineChanges *changes, Error *error) {
    if (!changes->count)
        return true;
    TreeInputs known = inputs_of(measured), asked = inputs_of(changes);
    float *outcomes = memory_new((size_t)measured->count, sizeof *outcomes);
    float *predictions = memory_new((size_t)changes->count, sizeof *predictions);
    for (int i = 0; i < measured->count; i++)
        outcomes[i] = fminf(greatest_saving, fmaxf(0, measured->items[i].saved));
    BoostedTrees trees = {0};
    bool done = boosted_trees_train(&trees, known, outcomes, tree_settings, error);
    if (done)
        done = boosted_trees_predict(&trees, asked, predictions, error);
    for (int i = 0; i < changes->count; i++)
        changes->items[i].saved = predictions[i];
    boosted_trees_release(&trees);
    free(predictions);
    free(outcomes);
    inputs_release(asked);
    inputs_release(known);
    return done;
}
