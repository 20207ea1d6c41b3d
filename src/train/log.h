// The learning curve of a training.
#pragma once

enum { CURVE_POINTS = 20 };

// One twentieth of a training. All fields are floats, so that a checkpoint can hold a point as a
// row of numbers.
typedef struct {
    float episodes;      // played by its end
    float greedy, gains; // episodes with no exploring, and the sum of their log gains
    float wins;          // greedy episodes that beat the baseline
    float updates, losses;
    float failures; // episodes in which a pass crashed or the program misbehaved
} CurvePoint;

typedef struct {
    CurvePoint curve[CURVE_POINTS];
    long resumed; // episodes that came from a checkpoint
} TrainLog;

// These return the geometric mean of the greedy episodes' gains, and the mean loss; or NAN if the
// point has none.
double curve_point_gain(const CurvePoint *point);
double curve_point_loss(const CurvePoint *point);
