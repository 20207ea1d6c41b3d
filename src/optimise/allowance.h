// The words of --allow. Each lifts one part of the promise that a tuned program is the same
// program.
#pragma once

#include <stdbool.h>

// A set of allowances has the bit of each word's position. The set is part of a tuning's identity,
// so a new word goes at the end. The list ends in NULL.
extern const char *const allowance_words[];

enum {
    ALLOW_NATIVE = 1 << 0,
    ALLOW_OTHER_COMPILER = 1 << 1,
    ALLOW_FAST_MATH = 1 << 2,
    ALLOW_ROUNDING = 1 << 3,
};

// Returns the word's bit, or 0 for NULL.
unsigned allowance_bit(const char *word);

// Whether the set has the word, or one that implies it. NULL needs no allowance.
bool allowance_is_given(unsigned allowed, const char *word);
