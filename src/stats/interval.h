// Intervals that stay valid however often they are looked at.
//
// An ordinary 95% interval, checked after every pair until it excludes 1, is wrong far more than
// one time in twenty. These are confidence sequences: wider, and right at all sample sizes at once.
#pragma once

typedef struct {
    int count;
    double mean;
    double squares; // of the distances from the mean
} Sample;

void sample_add(Sample *sample, double value);

// The standard error of the mean; INFINITY for fewer than two values.
double sample_error(const Sample *sample);

// Half the width of a 95% confidence sequence for the mean, with the spread unknown: the t-test
// martingale under a normal mixture. INFINITY for fewer than four values.
double sample_radius(const Sample *sample);

// The same where the standard deviation is known, with a chance of `alpha` of ever being wrong.
double known_radius(double deviation, int count, double alpha);

// The chance that Student's t with so many degrees of freedom is above `t`.
double student_tail(double t, int freedom);
