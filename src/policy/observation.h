// Turns a module's features into the observation that a network takes as input.
#pragma once

#include "ir/features.h"
#include "util/error.h"

typedef enum { PART_SYMBOLIC, PART_FLOW, PART_AUTOPHASE, PART_INSTCOUNT, PART_COUNT } FeatureSet;

extern const char *const part_names[PART_COUNT + 1];

// An observation ends with four extras: the steps left, the module's size, its growth, and whether
// the last step changed it.
enum { MOST_DIMENSIONS = 512, OBSERVED_EXTRAS = 4 };

// IR2Vec's vocabulary. Starts as {0}; its owner frees `vectors`.
typedef struct {
    int dimensions;
    float *vectors; // a row for each entity
} Vocabulary;

// Reads the JSON that llvm-ir2vec takes, of up to 16 MiB. An entity that it lacks is all zeros.
bool vocabulary_read(const char *path, Vocabulary *vocabulary, Error *error);

int part_size(FeatureSet part, const Vocabulary *vocabulary);

// With `normalised`, IR2Vec's vector has length 1, and each count is divided by the number of
// instructions.
void part_values(FeatureSet part, const Vocabulary *vocabulary, const Features *features,
                 bool normalised, double values[MOST_DIMENSIONS]);

// Starts as {0}.
typedef struct {
    unsigned parts; // a bit for each FeatureSet
    Vocabulary vocabulary;
    int size;
    float *means, *scales; // that bring each number to about the same range
} Observer;

// Takes ownership of the vocabulary. The observer does not shift or scale numbers until it is
// fitted.
void observer_init(Observer *observer, unsigned parts, Vocabulary vocabulary);
void observer_fit(Observer *observer, const Features *samples, int count);
void observer_release(Observer *observer);

// A module on its way through an order.
typedef struct {
    const Features *now;
    double first_size; // in instructions
    bool changed;
    double left; // the share of the steps that remains
} ObservationInput;

void observer_see(const Observer *observer, ObservationInput input, float *observation);
