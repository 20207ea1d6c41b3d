#include "stats/interval.h"

#include <math.h>
#include <stdbool.h>

void sample_add(Sample *sample, double value) {
    double distance = value - sample->mean;
    sample->count++;
    sample->mean += distance / sample->count;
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

// The finite series of Abramowitz and Stegun, 26.7.3 and 26.7.4.
double student_tail(double t, int freedom) {
    double angle = atan(t / sqrt(freedom)), square = pow(cos(angle), 2);
    bool odd = freedom % 2;
    double term = odd ? cos(angle) : 1, sum = 0;
    for (int power = odd; power <= freedom - 2; power += 2) {
        sum += term;
        term *= square * (power + 1) / (power + 2);
    }
    double within = odd ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
    return (1 - within) / 2;
}
