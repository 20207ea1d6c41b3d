// Represents a program's values as expressions, and numbers them so that equal values share a term.
//
// Each unknown gets a random number, and sums and products are evaluated on those numbers. Two
// terms with the same result are taken to be the same polynomial. An integer stands for its value
// sign-extended to 64 bits. A term is known by its index, and 0 means none.
#pragma once

#include "util/hash.h"
#include "util/int_set.h"

typedef enum {
    TERM_NONE,
    TERM_CONSTANT,
    // The unknowns. Each means the value from the latest time that its `point` was passed.
    TERM_UNKNOWN,
    TERM_ALLOCATION, // the address of the object `number`, of the size `a`; a global has no point
    TERM_LOAD,
    TERM_PHI,
    // The operations, on `a` and `b`.
    TERM_ADD, // an address has its base in `a`
    TERM_MULTIPLY,
    TERM_COMPARE, // `number` is a Relation
    TERM_CAST,    // a zero extension or a truncation, which keeps 0 and 1 as they are
    TERM_XOR,
    TERM_OTHER,
} TermKind;

// Bits: the orders in which a comparison holds.
enum { RELATION_LESS = 1, RELATION_EQUAL = 2, RELATION_GREATER = 4, RELATION_UNSIGNED = 8 };
typedef unsigned Relation;

typedef struct {
    TermKind kind;
    int a, b;
    long long number; // tells terms of one kind apart
    int point;
    Hash value; // the result on the random numbers
    int size;   // the number of nodes, counted as a tree
} ValueTerm;

// Above this size, a value is taken as unknown.
enum { GREATEST_TERM = 200 };

// Starts as {0}.
typedef struct {
    ValueTerm *items;
    int count;
    Index by_value;
} Terms;

// Returns the one term with this value, and fills in `value` and `size`. Returns 0 if an operation
// lacks its first operand.
int term_make(Terms *terms, ValueTerm term);
int term_constant(Terms *terms, long long number);
// These two return 0 if an operand is 0.
int term_add(Terms *terms, int a, int b);
int term_multiply(Terms *terms, int a, int b);
void terms_release(Terms *terms);

bool term_is_constant(const Terms *terms, int term, long long *number);
// Whether `a` is `b` plus a constant.
bool term_distance(const Terms *terms, int a, int b, long long *distance);
// Returns the pointer to which an address adds its offsets.
int term_base(const Terms *terms, int address);
// Adds the points that define the term's unknowns.
void term_points(const Terms *terms, int term, IntSet *points);

typedef int Replacer(void *context, int unknown);
// Returns the term with each unknown replaced, or 0 if any unknown is replaced by 0.
int term_replace(Terms *terms, int term, Replacer *replace, void *context);
