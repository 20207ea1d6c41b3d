// Whether two outputs are the same, by the user's rules.
#pragma once

#include "base/file.h"
#include "base/hash.h"
#include "measure/pattern.h"

// Starts as {0}, which demands the same bytes.
typedef struct {
    double tolerance;  // numbers may differ by this share of the larger
    Pattern **ignored; // lines that match are left out
    int ignored_count;
    Hash patterns; // of their text
} Likeness;

bool likeness_ignore(Likeness *likeness, const char *pattern, Error *error);
void likeness_release(Likeness *likeness);

// Whether the output has no line that counts.
bool likeness_is_blank(const Likeness *likeness, Mapping output);

typedef struct {
    long line;                      // from 1, in the expected output
    char expected[100], found[100]; // printable
    char pattern[48];               // an --ignore that would leave such lines out, or ""
} Difference;

bool likeness_holds(const Likeness *likeness, Mapping expected, Mapping found,
                    Difference *difference);
