// Finds the past tunings of programs like this one, and adds this tuning to them. A problem with
// the user's experience never stops a tuning; it only causes a warning.
#pragma once

#include "analysis/hot_files.h"
#include "experience/predict.h"
#include "search/search.h"

// Starts as {0}.
typedef struct {
    ProgramFeatures traits;
    Predictor recall;
    bool usable; // the user allows it, and the store could be read
} SimilarPrograms;

// `hot_files` may be empty. Fails only on a signal or at the deadline.
bool similar_programs_take(SimilarPrograms *similar_programs, const Builder *builder,
                           const HotFiles *hot_files, Error *error);

// Records this tuning. `confirmed` is the point of the recipe, or NULL.
void similar_programs_keep(const SimilarPrograms *similar_programs, const Builder *builder,
                           const Search *search, const Point *confirmed, double gain);
void similar_programs_release(SimilarPrograms *similar_programs);
