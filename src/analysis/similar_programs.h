// A build's part in experience: what it is like, what earlier tunings say about it, and what it
// leaves for later ones. No trouble with experience stops a tuning; it is a warning.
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

// `heat` may be empty. It fails only when it is time to stop.
bool similar_programs_take(SimilarPrograms *similar_programs, const Builder *builder,
                           const HotFiles *hot_files, Error *error);
// `confirmed` is the point of the recipe, or NULL.
void similar_programs_keep(const SimilarPrograms *similar_programs, const Builder *builder,
                           const Search *search, const Point *confirmed, double gain);
void similar_programs_release(SimilarPrograms *similar_programs);
