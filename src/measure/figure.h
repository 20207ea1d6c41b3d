// A number with its unit, as a benchmark prints it: 950M/s, 1.2 ms, 0m1.5s, 1,024 KiB.
#pragma once

#include <stdbool.h>

typedef struct {
    double number; // in its own unit
    double scale;  // of that unit: 1e-3 for ms, 1e6 for MB/s, 1 if it has none that is known
    bool is_time;
    bool is_label;   // it is a bare whole number, and so may be a part of a name
    const char *end; // of the number and its unit
} Figure;

// Where the first number in `text` starts, or its end. Digits within a word, as in "p99", are none.
const char *figure_find(const char *text);

// Reads the number at `text`, whose digits go no further than `limit`, and the unit after it.
Figure figure_read(const char *text, const char *limit);
