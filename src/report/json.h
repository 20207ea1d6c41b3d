// Results as one JSON object, for scripts. Keys may be added, and are never taken away.
#pragma once

#include "recipe/kernels.h"
#include "recipe/recipe.h"
#include "simulate/simulate.h"
#include "stats/compare.h"
#include "tune/suggest.h"

#include <jansson.h>

json_t *report_tuning_json(const Request *request, const Result *result);
json_t *report_verification_json(const Request *request, const Result *result);
void report_suggestion_json(const Request *request, const Suggestion *suggestion, Buffer *text);
void report_comparison_json(const Comparison *comparison, const Compared *compared, Method method,
                            const Metric *metric, Buffer *text);
json_t *report_recipe_json(const Recipes *recipes, const Kernels *kernels);
void report_score_json(const Table *table, const Simulation *simulation, const Score *score,
                       Buffer *text);

// One thing that `doctor` has looked at.
typedef struct {
    const char *name;
    bool present;
    char note[200]; // what was found, or what to do if it is missing
} Diagnosis;

void report_diagnoses_json(const Diagnosis *diagnoses, int count, Buffer *text);
