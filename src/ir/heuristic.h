// The compiler's heuristics that a formula (formula.h) can replace, and the terms that describe
// each call, loop or branch. A value from 1 up means yes, and from -1 down no; in between, the
// compiler decides. docs/recipe.md says what each term means.
#pragma once

#include "ir/formula.h"

typedef enum {
    HEURISTIC_INLINE,
    HEURISTIC_UNROLL,
    HEURISTIC_PREFETCH,
    HEURISTIC_SELECT,
    HEURISTIC_COUNT,
} HeuristicKind;

enum { MOST_TERMS = 10 };

// Every list of terms starts with the same three. Its own terms follow, from TERM_OWN on.
enum { TERM_DEPTH, TERM_HEAT, TERM_SIZE, TERM_OWN };
enum { TERM_CALLER_SIZE = TERM_OWN, TERM_CALLERS, TERM_ARGUMENTS, TERM_CONSTANTS, TERM_LOCAL };
enum { TERM_BLOCKS = TERM_OWN, TERM_TRIPS, TERM_CALLS, TERM_LOADS, TERM_STORES, TERM_FLOATS };
enum { TERM_BIAS = TERM_OWN, TERM_LOADED };

typedef struct {
    const char *knob, *about;
    const Term *terms;
} Heuristic;

extern const Heuristic heuristics[HEURISTIC_COUNT];
// Returns NULL if the knob does not hold a formula.
const Heuristic *heuristic_named(const char *knob);
