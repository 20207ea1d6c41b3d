// The decisions that a formula (formula.h) can take over from the compiler, and what it sees of
// each call, loop or branch. From 1 up it says yes and from -1 down no; in between the compiler
// decides. docs/recipe.md says what each term means.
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

// The first three of every list of terms.
enum { TERM_DEPTH, TERM_HEAT, TERM_SIZE, TERM_OWN };
enum { TERM_CALLER_SIZE = TERM_OWN, TERM_CALLERS, TERM_ARGUMENTS, TERM_CONSTANTS, TERM_LOCAL };
enum { TERM_BLOCKS = TERM_OWN, TERM_TRIPS, TERM_CALLS, TERM_LOADS, TERM_STORES, TERM_FLOATS };
enum { TERM_BIAS = TERM_OWN, TERM_LOADED };

typedef struct {
    const char *knob, *about;
    const Term *terms;
} Heuristic;

extern const Heuristic heuristics[HEURISTIC_COUNT];
// NULL if the knob is no formula's.
const Heuristic *heuristic_named(const char *knob);
