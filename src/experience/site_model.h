// Predicts what a decision will gain on a hot function or loop, from the records of other sites.
//
// A search keeps a decision that gains and drops one that loses, so the model predicts the
// *upside*: the expected gain, with every loss counted as 0. Each decision starts from its mean
// upside on all sites. Boosted trees then scale that by the site's features and the kind of
// decision.
#pragma once

#include "experience/site_record.h"
#include "ml/boosted_trees.h"

typedef struct {
    double upside; // a sum
    int count;
} UpsideSum;

// Starts as {0}.
typedef struct {
    Strings names;   // of the decisions, and of their knobs
    UpsideSum *sums; // for each name
    Index by_name;
    UpsideSum all;
    int columns_of_knobs;
    int *columns; // for each name, its column among the trees' inputs, or 0
    BoostedTrees trees;
} SiteModel;

typedef struct {
    const SiteFeatures *features;
    const char *decision;
} SiteQuestion;

// With too few effects to learn from, the model stays untrained. The caller releases it in any
// case.
bool site_model_train(SiteModel *model, const SiteRecords *records, Error *error);
bool site_model_is_trained(const SiteModel *model);

// Each upside is a share of the time of the site's function.
bool site_model_predict(const SiteModel *model, const SiteQuestion *questions, int count,
                        float *upsides, Error *error);

// Returns the decision's upside on a site of which nothing is known.
double site_model_mean_upside(const SiteModel *model, const char *decision);
void site_model_release(SiteModel *model);

// Returns the median gain of the record's decisions that changed the code, if that is above 0. So
// much of each gain is due to an unlucky build on the other side, and says nothing of the decision.
double site_model_bias(const SiteRecord *record);
