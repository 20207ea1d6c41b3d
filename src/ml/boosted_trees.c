#include "ml/boosted_trees.h"

#include "util/memory.h"
#include "util/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <xgboost/c_api.h>

static bool check(int status, Error *error) {
    if (status == 0)
        return true;
    const char *message = XGBGetLastError();
    return error_set(error, ERROR_MACHINE, "XGBoost has failed: %.*s", (int)strcspn(message, "\n"),
                     message);
}

static bool make_matrix(TreeInputs inputs, DMatrixHandle *matrix, Error *error) {
    float *margins = memory_new((size_t)inputs.rows, sizeof *margins);
    for (int i = 0; i < inputs.rows; i++)
        margins[i] = logf(inputs.estimates[i]);
    int status = XGDMatrixCreateFromMat_omp(inputs.features, (bst_ulong)inputs.rows,
                                            (bst_ulong)inputs.columns, NAN, matrix, 1);
    if (status == 0)
        status = XGDMatrixSetFloatInfo(*matrix, "base_margin", margins, (bst_ulong)inputs.rows);
    free(margins);
    return check(status, error);
}

static bool configure(BoosterHandle booster, TreeSettings settings, Error *error) {
    Strings pairs = {0};
    strings_add_each(&pairs, "objective", "count:poisson", "tree_method", "hist", "max_bin", "16",
                     "subsample", "0.7", "colsample_bytree", "0.7", "nthread", "1", "verbosity",
                     "0", "max_depth", NULL);
    strings_adopt(&pairs, text_format("%d", settings.depth));
    strings_add(&pairs, "eta");
    strings_adopt(&pairs, text_format("%g", settings.learning_rate));
    strings_add(&pairs, "min_child_weight");
    strings_adopt(&pairs, text_format("%g", settings.least_leaf));
    int status = 0;
    for (int i = 0; status == 0 && i < pairs.count; i += 2)
        status = XGBoosterSetParam(booster, pairs.items[i], pairs.items[i + 1]);
    strings_release(&pairs);
    return check(status, error);
}

bool boosted_trees_train(BoostedTrees *trees, TreeInputs inputs, const float *outcomes,
                         TreeSettings settings, Error *error) {
    DMatrixHandle matrix = NULL;
    bool done = make_matrix(inputs, &matrix, error);
    if (done)
        done =
            check(XGDMatrixSetFloatInfo(matrix, "label", outcomes, (bst_ulong)inputs.rows), error);
    if (done)
        done = check(XGBoosterCreate(&matrix, 1, &trees->booster), error);
    if (done)
        done = configure(trees->booster, settings, error);
    for (int i = 0; done && i < settings.trees; i++)
        done = check(XGBoosterUpdateOneIter(trees->booster, i, matrix), error);
    if (matrix)
        XGDMatrixFree(matrix);
    return done;
}

bool boosted_trees_predict(const BoostedTrees *trees, TreeInputs inputs, float *predictions,
                           Error *error) {
    static const char request[] = "{\"type\": 0, \"training\": false, \"iteration_begin\": 0, "
                                  "\"iteration_end\": 0, \"strict_shape\": false}";
    DMatrixHandle matrix = NULL;
    const bst_ulong *shape;
    bst_ulong dimensions;
    const float *results;
    bool done = make_matrix(inputs, &matrix, error);
    if (done)
        done = check(XGBoosterPredictFromDMatrix(trees->booster, matrix, request, &shape,
                                                 &dimensions, &results),
                     error);
    if (done)
        memcpy(predictions, results, (size_t)inputs.rows * sizeof *predictions);
    if (matrix)
        XGDMatrixFree(matrix);
    return done;
}

void boosted_trees_release(BoostedTrees *trees) {
    if (trees->booster)
        XGBoosterFree(trees->booster);
    *trees = (BoostedTrees){0};
}
