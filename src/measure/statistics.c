#include "measure/statistics.h"

#include <math.h>

void sample_add(Sample *sample, double value) {
    double distance = value - sample->mean;
    sample->mean += distance / ++sample->count;
    sample->squares += distance * (value - sample->mean);
}

double sample_error(const Sample *sample) {
    double n = sample->count;
    return n < 2 ? INFINITY : sqrt(sample->squares / (n - 1) / n);
}

double sample_radius(const Sample *sample) {
    // The mixture's precision: 0.25 is tightest for effects of about two deviations.
    const double alpha = 0.05, precision = 0.25;
    double n = sample->count;
    if (n < 2)
        return INFINITY;
    double threshold = pow(alpha * alpha * precision / (n + precision), 1 / n);
    double share = (1 - threshold) * (n + precision) / n;
    return share >= 1 ? INFINITY : sqrt(sample->squares / n * share / (1 - share));
}

double known_radius(double deviation, int count, double alpha) {
    double n = count;
    return deviation * sqrt((n + 1) * log((n + 1) / (alpha * alpha))) / n;
}
