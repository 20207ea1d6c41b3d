// Compares two outputs by the user's rules: --ignore and --tolerance.
#pragma once

#include "util/file.h"
#include "util/hash.h"
#include "util/regex.h"

// Starts as {0}, which demands the same bytes.
typedef struct {
    double tolerance; // numbers may differ by this share of the larger
    Regex **ignored;  // lines that match are left out
    int ignored_count;
    Hash patterns; // the hash of the text of those expressions
} OutputMatch;

bool output_match_ignore(OutputMatch *rules, const char *pattern, Error *error);
void output_match_release(OutputMatch *rules);

// Returns whether the rules demand the same bytes.
bool output_match_is_exact(const OutputMatch *rules);

// Returns whether the output has no line that counts.
bool output_match_is_blank(const OutputMatch *rules, Mapping output);

typedef struct {
    long line;                      // from 1, in the expected output
    char expected[100], found[100]; // printable
    char pattern[48];               // an --ignore that would leave such lines out, or ""
} Difference;

// Returns whether the outputs are the same. If not, `difference` has the first line that differs.
bool output_match_holds(const OutputMatch *rules, Mapping expected, Mapping found,
                        Difference *difference);
