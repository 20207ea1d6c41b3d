#include "ml/gaussian_process.h"

#include "util/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// A hyperparameter is a logarithm with a normal prior. It climbs the likelihood by the sign of its
// slope (Rprop).
struct Hyperparameter {
    double value, expected;
    double slope, last_slope, stride;
};

typedef struct Hyperparameter Hyperparameter;

// Two hyperparameters follow those of the features: the variance of the signal, and the variance
// that no feature explains.
enum { SIGNAL, ROUGHNESS, VARIANCE_COUNT };

static const double prior_deviation = 1.5, expected_roughness = 0.01, least_variance = 1e-6;
static const double least_stride = 0.05, most_stride = 0.5;

static Hyperparameter *log_variance(const GaussianProcess *process, int which) {
    return &process->parameters[process->feature_count + which];
}

void gaussian_init(GaussianProcess *process, const double *relevances, int feature_count) {
    *process = (GaussianProcess){.feature_count = feature_count};
    process->parameters =
        memory_new((size_t)feature_count + VARIANCE_COUNT, sizeof(Hyperparameter));
    process->relevances = memory_new((size_t)feature_count, sizeof(double));
    for (int i = 0; i < feature_count; i++) {
        process->relevances[i] = relevances[i];
        process->parameters[i].expected = log(relevances[i]);
    }
    log_variance(process, ROUGHNESS)->expected = log(expected_roughness);
    for (int i = 0; i < feature_count + VARIANCE_COUNT; i++) {
        process->parameters[i].value = process->parameters[i].expected;
        process->parameters[i].stride = most_stride / 2;
    }
}

void gaussian_release(GaussianProcess *process) {
    free(process->parameters);
    free(process->relevances);
    free(process->factor);
    free(process->weights);
    *process = (GaussianProcess){0};
}

double gaussian_covariance(const GaussianProcess *process, const FeatureDistance *distances,
                           int count) {
    double exponent = log_variance(process, SIGNAL)->value;
    for (int i = 0; i < count; i++)
        exponent -= process->relevances[distances[i].feature] * distances[i].distance;
    return exp(exponent);
}

static double dot(const double *a, const double *b, int count) {
    double sums[4] = {0};
    int i = 0;
    for (; i + 4 <= count; i += 4)
        for (int lane = 0; lane < 4; lane++)
            sums[lane] += a[i + lane] * b[i + lane];
    for (; i < count; i++)
        sums[0] += a[i] * b[i];
    return sums[0] + sums[1] + sums[2] + sums[3];
}

static double *row_of(const GaussianProcess *process, double *matrix, int row) {
    return matrix + (size_t)row * (size_t)process->count;
}

// Solves L x = vector in place, where L is the Cholesky factor. The entries before `first` must be
// zero, and those from `end` on are left alone.
static void solve_forward(const GaussianProcess *process, double *vector, int first, int end) {
    for (int i = first; i < end; i++) {
        const double *row = row_of(process, process->factor, i);
        vector[i] = (vector[i] - dot(row + first, vector + first, i - first)) / row[i];
    }
}

static void solve_backward(const GaussianProcess *process, double *vector) {
    for (int i = process->count - 1; i >= 0; i--) {
        const double *row = row_of(process, process->factor, i);
        vector[i] /= row[i];
        for (int k = 0; k < i; k++)
            vector[k] -= row[k] * vector[i];
    }
}

static void factorise(GaussianProcess *process, const Observations *observations,
                      FeatureDistance *distances) {
    double self_covariance =
        exp(log_variance(process, SIGNAL)->value) + exp(log_variance(process, ROUGHNESS)->value);
    for (int i = 0; i < observations->count; i++) {
        double *row = row_of(process, process->factor, i);
        for (int k = 0; k < i; k++) {
            int count = observations->list_distances(observations->context, i, k, distances);
            row[k] = gaussian_covariance(process, distances, count);
        }
        solve_forward(process, row, 0, i);
        row[i] = sqrt(
            fmax(least_variance, self_covariance + observations->variances[i] - dot(row, row, i)));
    }
}

// The level is the generalised mean, in which a cluster of similar observations counts about once.
static void solve_weights(GaussianProcess *process, const Observations *observations) {
    double *ones = memory_new((size_t)observations->count, sizeof *ones);
    for (int i = 0; i < observations->count; i++)
        ones[i] = 1;
    memcpy(process->weights, observations->values, (size_t)observations->count * sizeof(double));
    solve_forward(process, ones, 0, observations->count);
    solve_forward(process, process->weights, 0, observations->count);
    process->level =
        dot(ones, process->weights, observations->count) / dot(ones, ones, observations->count);
    for (int i = 0; i < observations->count; i++)
        process->weights[i] -= process->level * ones[i];
    solve_backward(process, process->weights);
    free(ones);
}

// The slope of the log likelihood is half the trace of (w wᵀ - K⁻¹) times the slope of K.
static void find_slopes(GaussianProcess *process, const Observations *observations,
                        FeatureDistance *distances) {
    int count = observations->count;
    double *columns = memory_new((size_t)count * (size_t)count, sizeof *columns);
    for (int i = 0; i < count; i++) {
        double *column = row_of(process, columns, i);
        column[i] = 1;
        solve_forward(process, column, i, count);
        for (int k = 0; k <= i; k++) {
            double surprise = process->weights[i] * process->weights[k] -
                              dot(column + i, row_of(process, columns, k) + i, count - i);
            int distance_count =
                observations->list_distances(observations->context, i, k, distances);
            double pull = surprise * gaussian_covariance(process, distances, distance_count);
            log_variance(process, SIGNAL)->slope += k == i ? pull / 2 : pull;
            if (k == i)
                log_variance(process, ROUGHNESS)->slope +=
                    surprise * exp(log_variance(process, ROUGHNESS)->value) / 2;
            for (const FeatureDistance *difference = distances;
                 difference < distances + distance_count; difference++)
                process->parameters[difference->feature].slope -=
                    pull * process->relevances[difference->feature] * difference->distance;
        }
    }
    free(columns);
}

static void rprop_step(GaussianProcess *process) {
    for (int i = 0; i < process->feature_count + VARIANCE_COUNT; i++) {
        Hyperparameter *parameter = &process->parameters[i];
        double slope =
            parameter->slope - (parameter->value - parameter->expected) / pow(prior_deviation, 2);
        parameter->slope = 0;
        if (slope == 0)
            continue;
        double stride = parameter->stride * (slope * parameter->last_slope < 0 ? 0.5 : 1.2);
        parameter->stride = fmin(most_stride, fmax(least_stride, stride));
        parameter->value += copysign(parameter->stride, slope);
        parameter->last_slope = slope;
        if (i < process->feature_count)
            process->relevances[i] = exp(parameter->value);
    }
}

void gaussian_fit(GaussianProcess *process, const Observations *observations, int steps) {
    size_t count = (size_t)observations->count;
    process->count = observations->count;
    process->factor = memory_resize(process->factor, count * count * sizeof(double));
    process->weights = memory_resize(process->weights, count * sizeof(double));
    FeatureDistance *distances =
        memory_new((size_t)observations->most_distances, sizeof *distances);
    factorise(process, observations, distances);
    solve_weights(process, observations);
    for (int step = 0; step < steps; step++) {
        find_slopes(process, observations, distances);
        rprop_step(process);
        factorise(process, observations, distances);
        solve_weights(process, observations);
    }
    free(distances);
}

double gaussian_mean(const GaussianProcess *process, const double *covariances) {
    return process->level + dot(covariances, process->weights, process->count);
}

double gaussian_deviation(const GaussianProcess *process, double *covariances) {
    solve_forward(process, covariances, 0, process->count);
    double explained = dot(covariances, covariances, process->count);
    return sqrt(fmax(least_variance, exp(log_variance(process, SIGNAL)->value) - explained));
}
