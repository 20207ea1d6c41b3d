// The Gaussian process, against sums done by hand.
#include "ml/gaussian_process.h"

#include "unit.h"
#include "util/random.h"

#include <math.h>

enum { FEATURES = 12, SAMPLES = 40 };

// A point is an integer, with a bit for each feature.
static int distances_between(int a, int b, FeatureDistance *distances) {
    int count = 0;
    for (int feature = 0; feature < FEATURES; feature++)
        if ((a ^ b) >> feature & 1)
            distances[count++] = (FeatureDistance){.feature = feature, .distance = 1};
    return count;
}

static int list_distances(const void *context, int a, int b, FeatureDistance *distances) {
    return distances_between(((const int *)context)[a], ((const int *)context)[b], distances);
}

static void covary(const GaussianProcess *process, const int *points, int point,
                   double *covariances) {
    FeatureDistance distances[FEATURES];
    for (int i = 0; i < process->count; i++)
        covariances[i] =
            gaussian_covariance(process, distances, distances_between(point, points[i], distances));
}

// With K = [1.25 0.5; 0.5 1.25] and values of 2 ± 1, the weights are ±1 / 0.75.
TEST(two_observations_give_the_textbook_mean_and_deviation) {
    const int points[] = {0, 1};
    GaussianProcess process;
    gaussian_init(&process, (const double[]){log(2)}, 1);
    Observations observations = {.count = 2,
                                 .values = (const double[]){3, 1},
                                 .variances = (const double[]){0.24, 0.24},
                                 .list_distances = list_distances,
                                 .context = points,
                                 .most_distances = 1};
    gaussian_fit(&process, &observations, 0);
    double covariances[2] = {0};
    covary(&process, points, 0, covariances);
    assert_near(gaussian_mean(&process, covariances), 2 + 0.5 / 0.75, 1e-9);
    assert_near(gaussian_deviation(&process, covariances), sqrt(1 - 1.0625 / 1.3125), 1e-9);
    gaussian_release(&process);
}

TEST(credit_goes_to_the_two_features_that_matter_of_twelve_changed_together) {
    Random random = {1};
    int points[SAMPLES];
    double values[SAMPLES], variances[SAMPLES], relevances[FEATURES], covariances[SAMPLES];
    for (int i = 0; i < SAMPLES; i++) {
        points[i] = random_below(&random, 1 << FEATURES);
        values[i] =
            1.5 * (points[i] >> 3 & 1) - (points[i] >> 7 & 1) + 0.1 * random_normal(&random);
        variances[i] = 0.01;
    }
    for (int i = 0; i < FEATURES; i++)
        relevances[i] = 0.05;
    GaussianProcess process;
    gaussian_init(&process, relevances, FEATURES);
    Observations observations = {.count = SAMPLES,
                                 .values = values,
                                 .variances = variances,
                                 .list_distances = list_distances,
                                 .context = points,
                                 .most_distances = FEATURES};
    gaussian_fit(&process, &observations, 30);
    const double effects[FEATURES] = {[3] = 1.5, [7] = -1};
    covary(&process, points, 0, covariances);
    double none = gaussian_mean(&process, covariances);
    for (int i = 0; i < FEATURES; i++) {
        covary(&process, points, 1 << i, covariances);
        assert_near(gaussian_mean(&process, covariances) - none, effects[i], 0.15);
        assert_true(i == 3 || i == 7 || process.relevances[i] < process.relevances[7] / 10);
    }
    gaussian_release(&process);
}

RUN_TESTS(CASE(two_observations_give_the_textbook_mean_and_deviation),
          CASE(credit_goes_to_the_two_features_that_matter_of_twelve_changed_together))
