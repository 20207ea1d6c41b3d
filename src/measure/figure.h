// Parses a number with its unit, as a benchmark prints it: 950M/s, 1.2 ms, 0m1.5s, 1,024 KiB.
#pragma once

#include <stdbool.h>

// These bits say what a comma in a number was taken for.
enum { COMMA_DECIMAL = 1, COMMA_THOUSANDS = 2 };

typedef struct {
    double number; // in its own unit
    double scale;  // of that unit: 1e-3 for ms, 1e6 for MB/s, 1 if it has none that is known
    unsigned comma;
    char unknown_prefix; // such as the M of a following word that is not a known unit
    bool is_time;
    bool is_label;   // a bare whole number may be a part of a name
    const char *end; // of the number and its unit
} PrintedFigure;

// Returns the start of the first number in `text`, or the end of `text`. Digits within a word, as
// in "p99", are not a number.
const char *figure_find(const char *text);

// Reads the number at `text`, whose digits go no further than `limit`, and the unit after it.
PrintedFigure figure_read(const char *text, const char *limit);
