// Parses and evaluates the Python expressions of a T1 file. No Python is ever run.
//
// There are numbers, strings, lists, comprehensions, indexing, all of Python's operators on those,
// `A if C else B`, and the functions range, list, len, min, max, sum, abs, int, float, pow,
// and math's ceil, floor, log2 and sqrt. Values are JSON's.
#pragma once

#include "util/error.h"

#include <jansson.h>

// Starts as {0}.
typedef struct {
    struct ExprNode *nodes;
    int count, root;
} Expression;

enum { MOST_EXPRESSION_STEPS = 1000000 };

// An expression may nest 64 deep, and have 4,096 nodes in 64 KiB. The caller releases `expression`
// even after a failure.
bool expression_parse(const char *text, Expression *expression, Error *error);
void expression_release(Expression *expression);
// Evaluates the expression with the variables in the object `names`. The work is added to `steps`,
// which several expressions may share. Returns a value that the caller releases, or NULL on an
// error, such as too many steps.
json_t *expression_value(const Expression *expression, const json_t *names, int *steps,
                         Error *error);
// Parses and evaluates `text`.
json_t *expression_evaluate(const char *text, const json_t *names, int *steps, Error *error);
bool value_is_true(const json_t *value);

// A node of the syntax tree, which expression.c builds and evaluate.c walks.
typedef struct ExprNode {
    const char *sign; // an operator, or "name", "value", "call", "list", "index", "if", "for"
    json_t *value;    // a literal, or a name as a string
    int operands[3];  // -1 where there is none; a list's and a call's are their first item
    int next;         // the next item of a list
} ExprNode;
