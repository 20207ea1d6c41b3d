// Keeps a source's floating-point results the same under a plan.
//
// An optimiser changes results when it fuses or regroups operations, or folds at compile time what
// the C library or a separate multiplication would round differently. Strict flags forbid all
// three. Those flags give the user's results only if the user's own compile did none of the three,
// which probes show.
#pragma once

#include "compile/invoke.h"
#include "elf/image.h"

typedef struct {
    Strings flags; // the strict ones; UNFUSED is always among them
    char *reason;  // why the source must be left alone, or NULL

    // No flag can keep the compiler from folding some of the source's calls. So the source must
    // stay out of LTO, and its tuned object must have the same constants as the user's.
    bool compares_constants;
} Rounding;

#define UNFUSED "-ffp-contract=off"
#define FOLDING_REASON "the compiler may compute some of its results itself, " ROUNDING_WORDS

// `plain` is the user's own object. The caller releases the flags and the reason.
bool rounding_guard(const ToolInvocation *task, const Image *plain, Rounding *rounding,
                    Error *error);

bool rounding_has_same_constants(const Image *plain, const Image *tuned);
