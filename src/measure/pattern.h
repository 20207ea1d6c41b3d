// The user's regular expressions: POSIX extended ones, in which \d also stands for a digit.
//
// PCRE2 runs them, since it bounds the memory and time that a pattern may take. The C library
// does not.
#pragma once

#include "base/error.h"
#include "base/file.h"

typedef struct Pattern Pattern;

// NULL if the text is no pattern, or too large a one.
Pattern *pattern_new(const char *text, Error *error);
void pattern_free(Pattern *pattern);

typedef struct {
    size_t start, end;
    bool is_group; // it is what the first brackets have matched, and not the whole match
} Found;

// Any thread may call it. `found` may be NULL.
bool pattern_find(const Pattern *pattern, Mapping line, Found *found);
