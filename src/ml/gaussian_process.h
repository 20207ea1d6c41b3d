// A Gaussian process, which predicts values and their uncertainty from a few noisy observations.
//
// The process never sees a point itself, only the features in which two points differ. Their
// correlation is exp(-sum of relevance × distance). With small relevances that is a sum of
// independent effects, and with large ones every feature interacts with every other; the data
// decide, feature by feature. Features in which no points differ cost nothing, so there may be any
// number of them.
#pragma once

typedef struct {
    int feature;
    double distance; // from 0 to 1
} FeatureDistance;

// Lists the features in which observations `a` and `b` differ, and returns their number.
typedef int ListDistances(const void *context, int a, int b, FeatureDistance *distances);

typedef struct {
    int count;
    const double *values;    // scaled to a spread of about 1
    const double *variances; // of their noise
    ListDistances *list_distances;
    const void *context;
    int most_distances; // the longest list that `list_distances` can make
} Observations;

typedef struct {
    struct Hyperparameter *parameters; // each feature's log relevance, then two log variances
    double *relevances;
    int feature_count;
    int count;
    double *factor;  // the Cholesky factor of the observations' covariance
    double *weights; // that covariance's inverse times the values
    double level;    // the value expected far from all observations
} GaussianProcess;

// `relevances` are what is expected of each feature before anything is observed.
void gaussian_init(GaussianProcess *process, const double *relevances, int feature_count);
void gaussian_release(GaussianProcess *process);

// Replaces the observations, after moving the relevances `steps` steps toward those that explain
// the new ones best. The time grows with the cube of the number of observations.
void gaussian_fit(GaussianProcess *process, const Observations *observations, int steps);

double gaussian_covariance(const GaussianProcess *process, const FeatureDistance *distances,
                           int count);

// Both functions take a point's covariance with each observation. The second overwrites the array.
double gaussian_mean(const GaussianProcess *process, const double *covariances);
double gaussian_deviation(const GaussianProcess *process, double *covariances);
