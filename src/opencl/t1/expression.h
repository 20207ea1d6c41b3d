// The Python expressions of a T1 file. They are parsed and worked out here, and never run.
//
// There are numbers, strings, lists, comprehensions, indexing, all of Python's operators on those,
// `A if C else B`, and the functions range, list, len, min, max, sum, abs, int, float, pow,
// and math's ceil, floor, log2 and sqrt. Values are JSON's.
#pragma once

#include "util/error.h"

#include <jansson.h>

// Starts as {0}.
typedef struct {
    struct ExprNode *expr_nodes;
    int count, root;
} Expression;

enum { MOST_EXPRESSION_STEPS = 1000000 };

// It may nest 64 deep, and have 4,096 parts in 64 KiB. It must be released, whatever happens.
bool expression_parse(const char *text, Expression *expression, Error *error);
void expression_release(Expression *expression);
// `names` is an object. Its work is added to `steps`, which several expressions may share. NULL on
// an error, such as too many steps. The caller releases the value.
json_t *expression_value(const Expression *expression, const json_t *names, int *steps,
                         Error *error);
// Both at once.
json_t *expression_evaluate(const char *text, const json_t *names, int *steps, Error *error);
bool value_is_true(const json_t *value);

// What expression.c reads and evaluate.c works out.
typedef struct ExprNode {
    const char *sign; // an operator, or "name", "value", "call", "list", "index", "if", "for"
    json_t *value;    // a literal, or a name as a string
    int parts[3];     // -1 where there is none; a list's and a call's are their first item
    int next;         // item
} ExprNode;
