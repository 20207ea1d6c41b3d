// Gradient-boosted trees for an outcome that is never negative, by XGBoost on one thread.
//
// The trees predict a factor on an estimate that the caller gives for each row.
#pragma once

#include "util/error.h"

typedef struct {
    const float *features;  // row after row; NAN where a value is missing
    const float *estimates; // one for each row, above 0
    int rows, columns;
} TreeInputs;

typedef struct {
    int trees, depth;
    double learning_rate;
    double least_leaf; // the least sum of predictions that a leaf may cover
} TreeSettings;

// Starts as {0}.
typedef struct {
    void *booster;
} BoostedTrees;

// The caller releases `trees`, even on failure.
bool boosted_trees_train(BoostedTrees *trees, TreeInputs inputs, const float *outcomes,
                         TreeSettings settings, Error *error);
bool boosted_trees_predict(const BoostedTrees *trees, TreeInputs inputs, float *predictions,
                           Error *error);
void boosted_trees_release(BoostedTrees *trees);
