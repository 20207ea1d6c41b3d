// Parses, prints and evaluates formulas over named terms.
//
// A formula, such as `(callee_size < 40) * depth - cold`, has numbers, terms, + - * /, `<`, which
// gives 1 or 0, min(a, b) and max(a, b). A division by 0 gives 0.
#pragma once

#include <stdbool.h>

enum { MOST_NODES = 48 };

// A list of terms ends with one that has no name.
typedef struct {
    const char *name;
    double typical; // roughly the median of its values
} Term;

typedef enum {
    OPERATOR_NUMBER,
    OPERATOR_TERM,
    OPERATOR_LESS,
    OPERATOR_ADD,
    OPERATOR_SUBTRACT,
    OPERATOR_MULTIPLY,
    OPERATOR_DIVIDE,
    OPERATOR_MIN,
    OPERATOR_MAX,
    OPERATOR_COUNT,
} Operator;

typedef struct {
    Operator kind;
    int term;
    double number;
} FormulaNode;

// The nodes are in prefix order. A formula owns no memory, and may be copied.
typedef struct {
    FormulaNode nodes[MOST_NODES];
    int count;
} Formula;

bool formula_parse(const char *text, const Term *terms, Formula *formula);
// The caller frees the text.
char *formula_print(const Formula *formula, const Term *terms);
// `values` has a value for each term. The result is never NAN.
double formula_value(const Formula *formula, const double *values);
// Returns the node after the subexpression that starts at `node`.
int formula_skip(const Formula *formula, int node);
