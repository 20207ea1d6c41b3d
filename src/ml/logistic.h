// Logistic regressions by name, all over the same inputs, and their file.
#pragma once

#include "util/error.h"
#include "util/text.h"

// Starts with only its `inputs`.
typedef struct {
    int inputs;
    Strings names;
    float *weights; // a row for each name, with its bias last
} Logistics;

// Adds one. `rows` has its inputs for each of the `outcomes`.
void logistics_fit(Logistics *logistics, const char *name, const float *rows, const bool *outcomes,
                   int count);
// 1 for a name that it does not know.
double logistics_chance(const Logistics *logistics, const char *name, const float *inputs);

bool logistics_save(const Logistics *logistics, const char *path, Error *error);
bool logistics_load(const char *path, Logistics *logistics, Error *error);
void logistics_release(Logistics *logistics);
