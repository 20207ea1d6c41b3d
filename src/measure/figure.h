// A number with its unit, as a benchmark prints it: 950M/s, 1.2 ms, 0m1.5s, 1,024 KiB.
#pragma once

#include <stdbool.h>

// Bits: what a comma in a number was taken for.
enum { COMMA_DECIMAL = 1, COMMA_THOUSANDS = 2 };

typedef struct {
    double number; // in its own unit
    double scale;  // of that unit: 1e-3 for ms, 1e6 for MB/s, 1 if it has none that is known
    unsigned comma;
    char unknown_prefix; // the M of a word after it that may be a unit, but is not known
    bool is_time;
    bool is_label;   // it is a bare whole number, and so may be a part of a name
    const char *end; // of the number and its unit
} Figure;

// Where the first number in `text` starts, or its end. Digits within a word, as in "p99", are none.
const char *figure_find(const char *text);

// Reads the number at `text`, whose digits go no further than `limit`, and the unit after it.
Figure figure_read(const char *text, const char *limit);
