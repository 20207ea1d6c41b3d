#include "opencl/device/contents.h"

#include <math.h>
#include <string.h>

static double number_at(const char *bytes, size_t width) {
    float narrow;
    double wide;
    memcpy(width == sizeof narrow ? (void *)&narrow : (void *)&wide, bytes, width);
    return width == sizeof narrow ? narrow : wide;
}

// Returns 0 for two NaNs or equal infinities, and NaN if just one is a NaN.
static double difference(double a, double b) {
    return a == b || (isnan(a) && isnan(b)) ? 0 : fabs(a - b);
}

bool contents_are_close(Contents contents, double tolerance) {
    size_t width = (size_t)contents.float_bytes, at = 0;
    for (; width && tolerance > 0 && at + width <= contents.size; at += width) {
        double a = number_at(contents.expected + at, width),
               b = number_at(contents.found + at, width);
        double apart = difference(a, b);
        if (!isfinite(apart) || apart > tolerance * fmax(fabs(a), fabs(b)))
            return false;
    }
    return memcmp(contents.expected + at, contents.found + at, contents.size - at) == 0;
}

bool contents_are_valid(Contents contents, Validation validation, double threshold) {
    size_t width = (size_t)contents.float_bytes;
    if (!width)
        return memcmp(contents.expected, contents.found, contents.size) == 0;
    double sum = 0;
    for (size_t at = 0; at + width <= contents.size; at += width) {
        double expected = number_at(contents.expected + at, width);
        double apart = difference(expected, number_at(contents.found + at, width));
        sum = validation == VALIDATION_SUM ? sum + apart : apart;
        if (!isfinite(sum) ||
            sum > threshold * (validation == VALIDATION_RELATIVE ? fabs(expected) : 1))
            return false;
    }
    return true;
}
