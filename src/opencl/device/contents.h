// Compares what a launch has left in a memory with what it should have.
#pragma once

#include "opencl/capture.h"

typedef struct {
    const char *expected, *found;
    size_t size;
    int float_bytes; // 0 unless they hold floating-point numbers
} Contents;

// Whether each number is within a fraction of the larger of the two. Other bytes must be equal.
bool contents_are_close(Contents contents, double tolerance);
// The same by a T1 problem's rule.
bool contents_are_valid(Contents contents, Validation validation, double threshold);
