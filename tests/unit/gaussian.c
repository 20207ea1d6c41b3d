// The Gaussian process, against sums done by hand.
#include "ml/gaussian_process.h"

#include "unit.h"
#include "util/random.h"

#include <math.h>

enum { FEATURES = 12, SAMPLES = 40 };

// A thing is its bits.
static int gaps_of(int a, int b, FeatureDistance *gaps) {
    int count = 0;
    for (int feature = 0; feature < FEATURES; feature++)
        if ((a ^ b) >> feature & 1)
            gaps[count++] = (FeatureDistance){feature, 1};
    return count;
}

static int list_gaps(const void *context, int a, int b, FeatureDistance *gaps) {
    return gaps_of(((const int *)context)[a], ((const int *)context)[b], gaps);
}

static void covary(const GaussianProcess *process, const int *things, int thing,
                   double *covariances) {
    FeatureDistance gaps[FEATURES];
    for (int i = 0; i < process->count; i++)
        covariances[i] = gaussian_covariance(process, gaps, gaps_of(thing, things[i], gaps));
}

// With K = [1.25 0.5; 0.5 1.25] and values of 2 ± 1, the weights are ±1 / 0.75.
TEST(two_observations_give_the_textbook_mean_and_deviation) {
    const int things[] = {0, 1};
    GaussianProcess process;
    gaussian_init(&process, (const double[]){log(2)}, 1);
    gaussian_fit(&process,
                 &(Observations){2, (const double[]){3, 1}, (const double[]){0.24, 0.24}, list_gaps,
                                 things, 1},
                 0);
    double covariances[2] = {0};
    covary(&process, things, 0, covariances);
    assert_near(gaussian_mean(&process, covariances), 2 + 0.5 / 0.75, 1e-9);
    assert_near(gaussian_deviation(&process, covariances), sqrt(1 - 1.0625 / 1.3125), 1e-9);
    gaussian_release(&process);
}

TEST(credit_goes_to_the_two_features_that_matter_of_twelve_changed_together) {
    Random random = {1};
    int things[SAMPLES];
    double values[SAMPLES], variances[SAMPLES], relevances[FEATURES], covariances[SAMPLES];
    for (int i = 0; i < SAMPLES; i++) {
        things[i] = random_below(&random, 1 << FEATURES);
        values[i] =
            1.5 * (things[i] >> 3 & 1) - (things[i] >> 7 & 1) + 0.1 * random_normal(&random);
        variances[i] = 0.01;
    }
    for (int i = 0; i < FEATURES; i++)
        relevances[i] = 0.05;
    GaussianProcess process;
    gaussian_init(&process, relevances, FEATURES);
    gaussian_fit(&process, &(Observations){SAMPLES, values, variances, list_gaps, things, FEATURES},
                 30);
    covary(&process, things, 0, covariances);
    double none = gaussian_mean(&process, covariances);
    for (int i = 0; i < FEATURES; i++) {
        covary(&process, things, 1 << i, covariances);
        assert_near(gaussian_mean(&process, covariances) - none,
                    i == 3   ? 1.5
                    : i == 7 ? -1
                             : 0,
                    0.15);
        assert_true(i == 3 || i == 7 || process.relevances[i] < process.relevances[7] / 10);
    }
    gaussian_release(&process);
}

RUN_TESTS(CASE(two_observations_give_the_textbook_mean_and_deviation),
          CASE(credit_goes_to_the_two_features_that_matter_of_twelve_changed_together))
