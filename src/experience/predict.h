// Predicts from past tunings which decisions will help a new program, by two methods.
//
// Nearest neighbours (MILEPOST GCC): a past tuning counts more the more similar its program is.
// A Bayesian network (COBAYN) learns which decisions win together, and on which kind of
// program.
#pragma once

#include "experience/record.h"
#include "ml/bayes_net.h"

enum { MOST_NEAREST = 3 };

// The effect of a decision on similar programs, in log gain.
typedef struct {
    const char *decision;
    double expected, error;
    double upside; // the mean with each loss taken as 0, since a search does not keep a loss
    int seen;      // the number of tunings that tried the decision
} PredictedEffect;

// The pointers lead into `past_tunings`. Starts as {0}, which predicts nothing.
typedef struct Predictor {
    PastTunings past_tunings;
    const PastTuning *nearest[MOST_NEAREST]; // those with a winner; the rest are NULL
    PredictedEffect *predicted_effects;      // the highest `upside` first
    int predicted_effect_count;
    BayesNet network;
    const char *node_decisions[MOST_BAYES_NODES]; // NULL for the nodes of the evidence
    uint64_t evidence;
} Predictor;

// Takes ownership of the past tunings.
void predictor_init(Predictor *predictor, PastTunings *tunings, const ProgramFeatures *features);
void predictor_release(Predictor *predictor);
// Adds the decisions of one draw from the network.
void predictor_draw(const Predictor *predictor, Random *random, Strings *decisions);
// Adds the decisions that are worth taking with nothing measured, the best first: those that
// clearly gain on the neighbours, and those that the network expects and that lose nothing there.
void predictor_predict(const Predictor *predictor, Strings *decisions);
