#include "ir/formula.h"

#include "util/text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LOOSEST = 1, TIGHTEST = 3, ATOM = 4, LONGEST_NUMBER = 12 };

static const struct {
    const char *sign;
    int binding;
} operators[OPERATOR_COUNT] = {{"", ATOM}, {"", ATOM}, {"<", 1},      {"+", 2},     {"-", 2},
                               {"*", 3},   {"/", 3},   {"min", ATOM}, {"max", ATOM}};

typedef struct {
    const char *at;
    const Term *terms;
    Formula *formula;
    int depth;
} Reader;

static bool takes(Reader *reader, const char *sign) {
    reader->at += strspn(reader->at, " ");
    bool found = text_starts(reader->at, sign);
    reader->at += found ? strlen(sign) : 0;
    return found;
}

static bool insert(Formula *formula, int place, FormulaNode node) {
    if (formula->count == MOST_NODES)
        return false;
    memmove(formula->nodes + place + 1, formula->nodes + place,
            (size_t)(formula->count++ - place) * sizeof node);
    formula->nodes[place] = node;
    return true;
}

static bool read_leaf(Reader *reader) {
    const char *start = reader->at;
    Formula *formula = reader->formula;
    size_t letters = strspn(start, "abcdefghijklmnopqrstuvwxyz_");
    reader->at += letters;
    for (int i = 0; reader->terms[i].name; i++)
        if (strlen(reader->terms[i].name) == letters && text_starts(start, reader->terms[i].name))
            return insert(formula, formula->count, (FormulaNode){OPERATOR_TERM, i});

    size_t length = (*start == '-') + strspn(start + (*start == '-'), "0123456789.");
    char *end;
    double number = strtod(start, &end);
    reader->at = end;
    return length && length <= LONGEST_NUMBER && end == start + length &&
           insert(formula, formula->count, (FormulaNode){.number = number});
}

static bool read_chain(Reader *reader, int binding);

static bool read_atom(Reader *reader) {
    for (Operator call = OPERATOR_MIN; call <= OPERATOR_MAX; call++)
        if (takes(reader, operators[call].sign))
            return insert(reader->formula, reader->formula->count, (FormulaNode){call}) &&
                   takes(reader, "(") && read_chain(reader, LOOSEST) && takes(reader, ",") &&
                   read_chain(reader, LOOSEST) && takes(reader, ")");
    if (!takes(reader, "("))
        return read_leaf(reader);
    bool read = ++reader->depth <= MOST_NODES && read_chain(reader, LOOSEST) && takes(reader, ")");
    reader->depth--;
    return read;
}

// OPERATOR_NUMBER if none of this binding follows.
static Operator take_operator(Reader *reader, int binding) {
    for (Operator next = OPERATOR_LESS; next <= OPERATOR_DIVIDE; next++)
        if (operators[next].binding == binding && takes(reader, operators[next].sign))
            return next;
    return OPERATOR_NUMBER;
}

static bool read_chain(Reader *reader, int binding) {
    if (binding > TIGHTEST)
        return read_atom(reader);
    int start = reader->formula->count;
    bool read = read_chain(reader, binding + 1);
    for (Operator next; read && (next = take_operator(reader, binding));)
        read =
            insert(reader->formula, start, (FormulaNode){next}) && read_chain(reader, binding + 1);
    return read;
}

bool formula_parse(const char *text, const Term *terms, Formula *formula) {
    *formula = (Formula){0};
    Reader reader = {text, terms, formula};
    return read_chain(&reader, LOOSEST) && !*reader.at;
}

int formula_skip(const Formula *formula, int node) {
    for (int open = 1; open; node++)
        open += formula->nodes[node].kind > OPERATOR_TERM ? 1 : -1;
    return node;
}

// With no exponent, which the reader does not take.
static void print_number(double number, Buffer *text) {
    char digits[32];
    snprintf(digits, sizeof digits, "%g", number);
    if (strchr(digits, 'e') && fabs(number) >= 1) {
        snprintf(digits, sizeof digits, "%.0f", fmax(-99999999999, fmin(number, 999999999999)));
    } else if (strchr(digits, 'e')) {
        char *last = digits + snprintf(digits, sizeof digits, "%.9f", number) - 1;
        while (*last == '0')
            last--;
        last[*last != '.'] = '\0';
    }
    buffer_add(text, digits);
}

// In brackets, unless it binds at least as tightly as `around`.
static void print_part(const Formula *formula, int at, int around, const Term *terms,
                       Buffer *text) {
    FormulaNode node = formula->nodes[at];
    int binding = operators[node.kind].binding;
    if (node.kind == OPERATOR_NUMBER) {
        print_number(node.number, text);
    } else if (node.kind == OPERATOR_TERM) {
        buffer_add(text, terms[node.term].name);
    } else if (binding == ATOM) {
        buffer_format(text, "%s(", operators[node.kind].sign);
        print_part(formula, at + 1, LOOSEST, terms, text);
        buffer_add(text, ", ");
        print_part(formula, formula_skip(formula, at + 1), LOOSEST, terms, text);
        buffer_add(text, ")");
    } else {
        buffer_add(text, binding < around ? "(" : "");
        print_part(formula, at + 1, binding + (binding == LOOSEST), terms, text);
        buffer_format(text, " %s ", operators[node.kind].sign);
        print_part(formula, formula_skip(formula, at + 1), binding + 1, terms, text);
        buffer_add(text, binding < around ? ")" : "");
    }
}

char *formula_print(const Formula *formula, const Term *terms) {
    Buffer text = {0};
    print_part(formula, 0, LOOSEST, terms, &text);
    return buffer_take(&text);
}

static double value_at(const Formula *formula, int *at, const double *values) {
    FormulaNode node = formula->nodes[(*at)++];
    if (node.kind <= OPERATOR_TERM)
        return node.kind == OPERATOR_TERM ? values[node.term] : node.number;
    double a = value_at(formula, at, values), b = value_at(formula, at, values);
    const double results[OPERATOR_COUNT] = {[OPERATOR_LESS] = a < b, a + b,      a - b,     a * b,
                                            b == 0 ? 0 : a / b,      fmin(a, b), fmax(a, b)};
    return results[node.kind];
}

double formula_value(const Formula *formula, const double *values) {
    double value = value_at(formula, &(int){0}, values);
    return isnan(value) ? 0 : value;
}
