// The user's regular expressions: POSIX extended ones, in which \d also stands for a digit.
//
// PCRE2 runs them, since it bounds the memory and time that a pattern may take. The C library
// does not.
#pragma once

#include "util/error.h"
#include "util/file.h"

typedef struct Regex Regex;

// Returns NULL if the pattern is invalid or too large.
Regex *regex_new(const char *text, Error *error);
void regex_free(Regex *pattern);

typedef struct {
    size_t start, end;
    bool is_group; // the range is that of the first group, not of the whole match
} RegexMatch;

// Searches `line` for the pattern, from any thread. `found` may be NULL.
bool regex_find(const Regex *pattern, Mapping line, RegexMatch *found);
