// A readable formula over named terms, such as `(callee_size < 40) * depth - cold`.
//
// It has numbers, terms, + - * /, `<`, which gives 1 or 0, min(a, b) and max(a, b). A division by 0
// gives 0.
#pragma once

#include <stdbool.h>

enum { MOST_NODES = 48 };

// A list of them ends with one that has no name.
typedef struct {
    const char *name;
    double typical; // a value that about halves the things that it describes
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

// A plain value. Each operator comes before its two operands.
typedef struct {
    FormulaNode nodes[MOST_NODES];
    int count;
} Formula;

bool formula_parse(const char *text, const Term *terms, Formula *formula);
// The caller frees it.
char *formula_print(const Formula *formula, const Term *terms);
// `values` has one for each term. The result is never NAN.
double formula_value(const Formula *formula, const double *values);
// The node after the part that starts at this one.
int formula_skip(const Formula *formula, int node);
