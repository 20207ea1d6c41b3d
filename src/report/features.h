// A file's features, as JSON or CSV.
#pragma once

#include "policy/inspect.h"

typedef struct {
    unsigned parts; // a bit for each FeatureSet
    Vocabulary vocabulary;
    bool normalised;
} Display;

void report_features_json(const Inspection *inspection, const FeatureRows *feature_rows,
                          const Display *display, Buffer *text);
void report_features_csv(const FeatureRows *feature_rows, const Display *display, Buffer *table);
