#include "train/log.h"

#include <math.h>

double curve_point_gain(const CurvePoint *point) {
    return point->greedy > 0 ? exp((double)point->gains / point->greedy) : NAN;
}

double curve_point_loss(const CurvePoint *point) {
    return point->updates > 0 ? point->losses / point->updates : NAN;
}
