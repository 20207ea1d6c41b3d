// Keeps a source's floating-point results.
//
// An optimiser changes them where it fuses, regroups, or computes at compile time what the C
// library or a separate multiplication would round otherwise. Strict flags forbid all that. They
// give the user's results if the user's own compile has done none of it, which a probe shows.
#pragma once

#include "compile/invoke.h"
#include "elf/image.h"

typedef struct {
    Strings flags; // the strict ones; UNFUSED is always among them
    char *reason;  // to leave the source alone, or NULL

    // No flag can keep the compiler from computing some of its calls. So it must stay out of LTO,
    // and its tuned object must have the same constants.
    bool watches_constants;
} Rounding;

#define UNFUSED "-ffp-contract=off"
#define FOLDING_REASON "the compiler may compute some of its results itself, " ROUNDING_WORDS

// `plain` is the user's own object. The caller releases the flags and the reason.
bool rounding_hold(const ToolInvocation *task, const Image *plain, Rounding *rounding,
                   Error *error);

bool rounding_has_same_constants(const Image *plain, const Image *tuned);
