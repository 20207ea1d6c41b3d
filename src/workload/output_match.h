// Whether two outputs are the same, by the user's rules.
#pragma once

#include "util/file.h"
#include "util/hash.h"
#include "util/regex.h"

// Starts as {0}, which demands the same bytes.
typedef struct {
    double tolerance; // numbers may differ by this share of the larger
    Regex **ignored;  // lines that match are left out
    int ignored_count;
    Hash patterns; // of their text
} OutputMatch;

bool output_match_ignore(OutputMatch *output_match, const char *pattern, Error *error);
void output_match_release(OutputMatch *output_match);

// Whether the output has no line that counts.
bool output_match_is_blank(const OutputMatch *output_match, Mapping output);

typedef struct {
    long line;                      // from 1, in the expected output
    char expected[100], found[100]; // printable
    char pattern[48];               // an --ignore that would leave such lines out, or ""
} Difference;

bool output_match_holds(const OutputMatch *output_match, Mapping expected, Mapping found,
                        Difference *difference);
