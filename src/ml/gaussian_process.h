// A Gaussian process: from a few noisy values it predicts others, and says how sure it is.
//
// It never sees the things themselves, only the features in which two of them differ. They are
// alike by exp(-sum of relevance × distance). With small relevances that is a sum of independent
// effects, and with large ones every feature bears on every other; the data decide, feature by
// feature. Features in which nothing differs cost nothing, so there may be any number of them.
#pragma once

typedef struct {
    int feature;
    double distance; // from 0 to 1
} FeatureDistance;

// Lists how observations `a` and `b` differ, and gives the length of the list.
typedef int ListGaps(const void *context, int a, int b, FeatureDistance *gaps);

typedef struct {
    int count;
    const double *values;    // scaled to a spread of about 1
    const double *variances; // of their noise
    ListGaps *list_gaps;
    const void *context;
    int most_gaps;
} Observations;

typedef struct {
    struct Parameter *parameters; // the log relevance of each feature, and two of the whole
    double *relevances;
    int feature_count;
    int count;
    double *factor;  // Cholesky's, of the observations' covariance
    double *weights; // that covariance's inverse times the values
    double level;    // the value expected far from all observations
} GaussianProcess;

// `relevances` are what is expected of each feature before anything is observed.
void gaussian_init(GaussianProcess *process, const double *relevances, int feature_count);
void gaussian_release(GaussianProcess *process);

// Takes these observations in place of the earlier ones, after moving the relevances `steps`
// steps toward those that explain them best. The time grows with the cube of their number.
void gaussian_fit(GaussianProcess *process, const Observations *observations, int steps);

double gaussian_covariance(const GaussianProcess *process, const FeatureDistance *gaps, int count);

// Both take a thing's covariance with each observation. The second overwrites them.
double gaussian_mean(const GaussianProcess *process, const double *covariances);
double gaussian_deviation(const GaussianProcess *process, double *covariances);
