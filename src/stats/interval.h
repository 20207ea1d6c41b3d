// Intervals that stay valid however often they are looked at.
//
// An ordinary 95% interval, checked after every pair until it excludes 1, is wrong far more than
// one time in twenty. These are confidence sequences: wider, and right at all sample sizes at once.
#pragma once

// A gain with its 95% interval. A gain is a ratio of costs, so above 1 is better.
typedef struct {
    double gain, low, high;
} Interval;

// The running mean and spread of some values. Starts as {0}.
typedef struct {
    int count;
    double mean;
    double squares; // the sum of the squared distances from the mean
} Sample;

void sample_add(Sample *sample, double value);

// Returns the standard error of the mean, or INFINITY for fewer than two values.
double sample_error(const Sample *sample);

// Half the width of a 95% confidence sequence for the mean, with the spread unknown: the t-test
// martingale under a normal mixture. INFINITY for fewer than four values.
double sample_radius(const Sample *sample);

// Half the width of a confidence sequence for the mean when the standard deviation is known. The
// chance that the sequence is ever wrong is `alpha`.
double known_radius(double deviation, int count, double alpha);

// The chance that Student's t with `freedom` degrees of freedom is above `t`.
double student_tail(double t, int freedom);
