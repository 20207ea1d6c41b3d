// What earlier tunings say about a new program, by two methods.
//
// Nearest neighbours (MILEPOST GCC): the past tunings count by how like the program they are.
// A Bayesian network (COBAYN): it learns which decisions win together, and on which kind of
// program.
#pragma once

#include "experience/record.h"
#include "ml/bayes_net.h"

enum { MOST_NEAREST = 3 };

// What the neighbours have found a decision to do, in log gain.
typedef struct {
    const char *decision;
    double expected, error;
    double hope; // with each loss taken as 0, since a search does not keep it
    int seen;    // in so many tunings
} PredictedEffect;

// It points into its precedents. Starts as {0}, which recalls nothing.
typedef struct Predictor {
    PastTunings past_tunings;
    const PastTuning *nearest[MOST_NEAREST]; // that have a winner; the rest are NULL
    PredictedEffect *predicted_effects;      // the most hopeful first
    int predicted_effect_count;
    BayesNet belief;
    const char *beliefs[MOST_BELIEFS]; // the decision of each node; NULL for those of the evidence
    uint64_t evidence;
} Predictor;

// Takes the past tunings over.
void predictor_init(Predictor *recall, PastTunings *past_tunings, const ProgramFeatures *traits);
void predictor_release(Predictor *recall);
// Adds the decisions of one draw from the network.
void predictor_draw(const Predictor *recall, Random *random, Strings *decisions);
// Adds the decisions that are worth taking with nothing measured, the best first: those that
// clearly gain on the neighbours, and those that the network expects and that lose nothing there.
void predictor_predict(const Predictor *recall, Strings *decisions);
