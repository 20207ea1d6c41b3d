#include "ir/formula.h"

#include "util/text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LOOSEST = 1, TIGHTEST = 3, ATOM = 4, LONGEST_NUMBER = 12 };

static const struct {
    const char *sign;
    int precedence;
} operators[OPERATOR_COUNT] = {
    [OPERATOR_NUMBER] = {"", ATOM}, [OPERATOR_TERM] = {"", ATOM},   [OPERATOR_LESS] = {"<", 1},
    [OPERATOR_ADD] = {"+", 2},      [OPERATOR_SUBTRACT] = {"-", 2}, [OPERATOR_MULTIPLY] = {"*", 3},
    [OPERATOR_DIVIDE] = {"/", 3},   [OPERATOR_MIN] = {"min", ATOM}, [OPERATOR_MAX] = {"max", ATOM},
};

typedef struct {
    const char *at;
    const Term *terms;
    Formula *formula;
    int depth;
} FormulaParser;

static bool consume(FormulaParser *parser, const char *sign) {
    parser->at += strspn(parser->at, " ");
    if (!text_starts(parser->at, sign))
        return false;
    parser->at += strlen(sign);
    return true;
}

static bool insert(Formula *formula, int index, FormulaNode node) {
    if (formula->count == MOST_NODES)
        return false;
    memmove(formula->nodes + index + 1, formula->nodes + index,
            (size_t)(formula->count - index) * sizeof node);
    formula->nodes[index] = node;
    formula->count++;
    return true;
}

static bool append(Formula *formula, FormulaNode node) {
    return insert(formula, formula->count, node);
}

static bool read_number(FormulaParser *parser) {
    const char *start = parser->at;
    size_t length = *start == '-' ? 1 : 0;
    length += strspn(start + length, "0123456789.");
    char *end;
    double number = strtod(start, &end);
    if (!length || length > LONGEST_NUMBER || end != start + length)
        return false;
    parser->at = end;
    return append(parser->formula, (FormulaNode){.kind = OPERATOR_NUMBER, .number = number});
}

static bool read_leaf(FormulaParser *parser) {
    size_t letters = strspn(parser->at, "abcdefghijklmnopqrstuvwxyz_");
    for (int i = 0; parser->terms[i].name; i++) {
        const char *name = parser->terms[i].name;
        if (strlen(name) == letters && consume(parser, name))
            return append(parser->formula, (FormulaNode){.kind = OPERATOR_TERM, .term = i});
    }
    return read_number(parser);
}

static bool read_chain(FormulaParser *parser, int precedence);

// Reads an expression, and the sign that must follow it.
static bool read_until(FormulaParser *parser, const char *sign) {
    if (!read_chain(parser, LOOSEST))
        return false;
    return consume(parser, sign);
}

static bool read_call(FormulaParser *parser, Operator function) {
    if (!append(parser->formula, (FormulaNode){.kind = function}))
        return false;
    if (!consume(parser, "("))
        return false;
    if (!read_until(parser, ","))
        return false;
    return read_until(parser, ")");
}

static bool read_atom(FormulaParser *parser) {
    for (Operator function = OPERATOR_MIN; function <= OPERATOR_MAX; function++)
        if (consume(parser, operators[function].sign))
            return read_call(parser, function);
    if (!consume(parser, "("))
        return read_leaf(parser);
    // Parentheses add no node, so their depth needs a limit of its own.
    if (parser->depth == MOST_NODES)
        return false;
    parser->depth++;
    bool read = read_until(parser, ")");
    parser->depth--;
    return read;
}

static bool consume_operator(FormulaParser *parser, int precedence, Operator *found) {
    for (Operator next = OPERATOR_LESS; next <= OPERATOR_DIVIDE; next++) {
        if (operators[next].precedence == precedence && consume(parser, operators[next].sign)) {
            *found = next;
            return true;
        }
    }
    return false;
}

// Reads operands that are joined by left-associative operators of this precedence.
static bool read_chain(FormulaParser *parser, int precedence) {
    if (precedence > TIGHTEST)
        return read_atom(parser);
    int start = parser->formula->count;
    if (!read_chain(parser, precedence + 1))
        return false;
    Operator next;
    while (consume_operator(parser, precedence, &next)) {
        if (!insert(parser->formula, start, (FormulaNode){.kind = next}))
            return false;
        if (!read_chain(parser, precedence + 1))
            return false;
    }
    return true;
}

bool formula_parse(const char *text, const Term *terms, Formula *formula) {
    *formula = (Formula){0};
    FormulaParser parser = {.at = text, .terms = terms, .formula = formula};
    return read_chain(&parser, LOOSEST) && !*parser.at;
}

int formula_skip(const Formula *formula, int node) {
    for (int open = 1; open; node++)
        open += formula->nodes[node].kind > OPERATOR_TERM ? 1 : -1;
    return node;
}

// Prints a number without an exponent, which the parser would refuse.
static void print_number(double number, Buffer *text) {
    char digits[32];
    snprintf(digits, sizeof digits, "%g", number);
    if (strchr(digits, 'e') && fabs(number) >= 1) {
        snprintf(digits, sizeof digits, "%.0f", fmax(-99999999999, fmin(number, 999999999999)));
    } else if (strchr(digits, 'e')) {
        char *last = digits + snprintf(digits, sizeof digits, "%.9f", number) - 1;
        while (*last == '0')
            last--;
        if (*last == '.')
            last--;
        last[1] = '\0';
    }
    buffer_add(text, digits);
}

// Prints a subexpression, in parentheses if its precedence is lower than `around`.
static void print_node(const Formula *formula, int at, int around, const Term *terms,
                       Buffer *text) {
    FormulaNode node = formula->nodes[at];
    int precedence = operators[node.kind].precedence;
    if (node.kind == OPERATOR_NUMBER) {
        print_number(node.number, text);
    } else if (node.kind == OPERATOR_TERM) {
        buffer_add(text, terms[node.term].name);
    } else if (precedence == ATOM) {
        buffer_format(text, "%s(", operators[node.kind].sign);
        print_node(formula, at + 1, LOOSEST, terms, text);
        buffer_add(text, ", ");
        print_node(formula, formula_skip(formula, at + 1), LOOSEST, terms, text);
        buffer_add(text, ")");
    } else {
        buffer_add(text, precedence < around ? "(" : "");
        // A comparison within a comparison gets parentheses on the left too.
        print_node(formula, at + 1, precedence == LOOSEST ? precedence + 1 : precedence, terms,
                   text);
        buffer_format(text, " %s ", operators[node.kind].sign);
        print_node(formula, formula_skip(formula, at + 1), precedence + 1, terms, text);
        buffer_add(text, precedence < around ? ")" : "");
    }
}

char *formula_print(const Formula *formula, const Term *terms) {
    Buffer text = {0};
    print_node(formula, 0, LOOSEST, terms, &text);
    return buffer_take(&text);
}

// Evaluates the subexpression at node `*at`, and advances `*at` past it.
static double value_at(const Formula *formula, int *at, const double *values) {
    FormulaNode node = formula->nodes[(*at)++];
    if (node.kind == OPERATOR_NUMBER)
        return node.number;
    if (node.kind == OPERATOR_TERM)
        return values[node.term];
    double a = value_at(formula, at, values);
    double b = value_at(formula, at, values);
    switch (node.kind) {
    case OPERATOR_LESS:
        return a < b;
    case OPERATOR_ADD:
        return a + b;
    case OPERATOR_SUBTRACT:
        return a - b;
    case OPERATOR_MULTIPLY:
        return a * b;
    case OPERATOR_DIVIDE:
        return b == 0 ? 0 : a / b;
    case OPERATOR_MIN:
        return fmin(a, b);
    default:
        return fmax(a, b);
    }
}

double formula_value(const Formula *formula, const double *values) {
    double value = value_at(formula, &(int){0}, values);
    return isnan(value) ? 0 : value;
}
