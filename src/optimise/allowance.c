#include "optimise/allowance.h"

#include "util/text.h"

const char *const allowance_words[] = {"native",    "other-compiler", "fast-math", "rounding",
                                       "allocator", "local-binding",  "static",    NULL};

unsigned allowance_bit(const char *word) {
    for (unsigned i = 0; allowance_words[i]; i++)
        if (text_equal(allowance_words[i], word))
            return 1U << i;
    return 0;
}

bool allowance_is_given(unsigned allowed, const char *word) {
    if (allowed & ALLOW_FAST_MATH)
        allowed |= ALLOW_ROUNDING;
    return !word || (allowed & allowance_bit(word));
}
