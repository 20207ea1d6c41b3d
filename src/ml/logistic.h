// A set of named logistic regressions over the same inputs, which can be saved in one file.
#pragma once

#include "util/error.h"
#include "util/text.h"

// A set starts as {0}, apart from `inputs`.
typedef struct {
    int inputs;
    Strings names;
    float *weights; // a row for each name, with its bias last
} Logistics;

// Fits a new regression and adds it. `rows` has a row of inputs for each of the `outcomes`.
void logistics_fit(Logistics *logistics, const char *name, const float *rows, const bool *outcomes,
                   int count);
// Returns the predicted probability, or 1 if there is no regression of this name.
double logistics_chance(const Logistics *logistics, const char *name, const float *inputs);

bool logistics_save(const Logistics *logistics, const char *path, Error *error);
bool logistics_load(const char *path, Logistics *logistics, Error *error);
void logistics_release(Logistics *logistics);
