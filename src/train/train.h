// Trains a policy on a corpus.
//
// It goes in rounds. The workers play some episodes with the network as it stood after the last
// round, while one of them updates the agent on those before. So a seed gives the same model
// however many workers there are, and wherever the training was interrupted, unless the cost itself
// has noise.
#pragma once

#include "policy/policy.h"
#include "train/options.h"

#define CHECKPOINT_EXTENSION ".checkpoint"

enum { CURVE_POINTS = 20 };

// One twentieth of a training. All are floats, so that a checkpoint can hold it as a row of
// numbers.
typedef struct {
    float episodes;      // played by its end
    float greedy, gains; // episodes with no exploring, and the sum of their log gains
    float wins;          // of those, the ones that beat the baseline
    float updates, losses;
    float failures; // episodes in which a pass crashed or the program misbehaved
} CurvePoint;

typedef struct {
    CurvePoint curve[CURVE_POINTS];
    long resumed; // episodes that came from a checkpoint
} TrainLog;

// The geometric mean of the greedy episodes' gains, and the mean loss; NAN if there were none.
double curve_point_gain(const CurvePoint *stretch);
double curve_point_loss(const CurvePoint *stretch);

// The programs of the project `left_out` play no part. It may be NULL, and without a cluster so may
// `checkpoint`. The caller removes the checkpoint, once the policy is safe.
bool train_policy(WorkerPool *pool, Corpus *corpus, const TrainOptions *train_options,
                  const char *left_out, const char *checkpoint, Policy *policy, TrainLog *record,
                  Error *error);
