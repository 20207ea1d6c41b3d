#include "opencl/t1/expression.h"

#include "util/memory.h"
#include "util/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_DEPTH = 64, MOST_EXPR_NODES = 4096, LONGEST_TEXT = 64 << 10, NONE = -1 };
enum { LEVEL_OR, LEVEL_AND, LEVEL_NOT, LEVEL_COMPARE };
enum { LEVEL_UNARY = 10 };

// The binary operators, from the lowest precedence. An operator comes before any prefix of itself.
static const char *const signs[LEVEL_UNARY][9] = {
    {"or"},     {"and"},
    {0},        {"<=", ">=", "==", "!=", "<", ">", "in", "not"},
    {"|"},      {"^"},
    {"&"},      {"<<", ">>"},
    {"+", "-"}, {"//", "*", "/", "%"}};

// After a failure the parser accepts nothing more, and every new node is NONE.
typedef struct {
    const char *at;
    Expression *expression;
    int depth;
    bool failed;
    const char *exceeded; // the limit that made it fail, if one did
} Parser;

static bool is_word(char letter) {
    return isalnum((unsigned char)letter) || letter == '_';
}

static void skip_space(Parser *parser) {
    parser->at += strspn(parser->at, " \t\r\n");
}

static bool accept(Parser *parser, const char *sign) {
    skip_space(parser);
    if (parser->failed || !text_starts(parser->at, sign))
        return false;
    if (is_word(*sign) && is_word(parser->at[strlen(sign)]))
        return false;
    parser->at += strlen(sign);
    return true;
}

static void expect(Parser *parser, const char *sign) {
    parser->failed |= !accept(parser, sign);
}

static void refuse_if(Parser *parser, bool beyond, const char *exceeded) {
    if (beyond && !parser->failed)
        parser->exceeded = exceeded;
    parser->failed |= beyond;
}

// Takes ownership of `value`.
static int add_node(Parser *parser, const char *sign, json_t *value, int a, int b, int c) {
    refuse_if(parser, parser->expression->count == MOST_EXPR_NODES, "has more than 4,096 parts");
    if (parser->failed) {
        json_decref(value);
        return NONE;
    }
    *APPEND(parser->expression->nodes, parser->expression->count) =
        (ExprNode){.sign = sign, .value = value, .operands = {a, b, c}, .next = NONE};
    return parser->expression->count - 1;
}

static int parse_test(Parser *parser);
static int parse_level(Parser *parser, int level);

static json_t *parse_name(Parser *parser) {
    size_t length = 0;
    skip_space(parser);
    while (is_word(parser->at[length]) || (length && parser->at[length] == '.'))
        length++;
    parser->failed |= !length;
    parser->at += length;
    return json_stringn(parser->at - length, length);
}

// Parses a comprehension after its `for`. Each clause holds the later ones, and the last holds the
// item.
static int parse_clauses(Parser *parser, int item) {
    json_t *name = parse_name(parser);
    expect(parser, "in");
    int source = parse_level(parser, LEVEL_OR), condition = NONE;
    while (accept(parser, "if")) {
        int further = parse_level(parser, LEVEL_OR);
        condition =
            condition == NONE ? further : add_node(parser, "and", NULL, condition, further, NONE);
    }
    parser->depth++;
    bool nested = accept(parser, "for");
    int inner =
        nested ? parse_clauses(parser, item) : add_node(parser, "list", NULL, item, NONE, NONE);
    parser->depth--;
    return add_node(parser, "for", name, source, condition, inner);
}

// Parses a list or a comprehension, up to `closing`. `single` is set for one item with no comma.
static int parse_items(Parser *parser, const char *closing, bool *single) {
    int first = NONE, last = NONE;
    *single = false;
    while (!parser->failed && !accept(parser, closing)) {
        int item = parse_test(parser);
        if (first == NONE && accept(parser, "for")) {
            int comprehension = parse_clauses(parser, item);
            expect(parser, closing);
            return comprehension;
        }
        if (last != NONE)
            parser->expression->nodes[last].next = item;
        bool more = accept(parser, ",");
        *single = first == NONE && !more;
        if (first == NONE)
            first = item;
        last = item;
        if (!more) {
            expect(parser, closing);
            break;
        }
    }
    return add_node(parser, "list", NULL, first, NONE, NONE);
}

static int parse_number(Parser *parser) {
    char *whole_end, *real_end;
    errno = 0;
    long long whole = strtoll(parser->at, &whole_end, text_starts(parser->at, "0x") ? 16 : 10);
    double real = strtod(parser->at, &real_end);
    json_t *value = real_end > whole_end ? json_real(real) : json_integer(whole);
    parser->failed |= errno || real_end == parser->at || !value;
    parser->at = real_end > whole_end ? real_end : whole_end;
    return add_node(parser, "value", value, NONE, NONE, NONE);
}

// Parses a string after its opening quote. Escapes are not supported.
static int parse_string(Parser *parser) {
    const char *start = parser->at, *end = strchr(start, start[-1]);
    json_t *text = NULL;
    if (end && !memchr(start, '\\', (size_t)(end - start)))
        text = json_stringn(start, (size_t)(end - start));
    parser->failed |= !text;
    if (end)
        parser->at = end + 1;
    return add_node(parser, "value", text, NONE, NONE, NONE);
}

static int parse_atom(Parser *parser) {
    bool single;
    if (accept(parser, "["))
        return parse_items(parser, "]", &single);
    if (accept(parser, "(")) {
        int list = parse_items(parser, ")", &single);
        return single && list != NONE ? parser->expression->nodes[list].operands[0] : list;
    }
    if (accept(parser, "'") || accept(parser, "\""))
        return parse_string(parser);
    if (isdigit((unsigned char)*parser->at) || *parser->at == '.')
        return parse_number(parser);
    if (accept(parser, "False"))
        return add_node(parser, "value", json_false(), NONE, NONE, NONE);
    if (accept(parser, "True"))
        return add_node(parser, "value", json_true(), NONE, NONE, NONE);
    json_t *name = parse_name(parser);
    if (!accept(parser, "("))
        return add_node(parser, "name", name, NONE, NONE, NONE);
    int arguments = parse_items(parser, ")", &single);
    if (arguments != NONE && text_equal(parser->expression->nodes[arguments].sign, "for"))
        arguments = add_node(parser, "list", NULL, arguments, NONE, NONE);
    return add_node(parser, "call", name, arguments, NONE, NONE);
}

static int parse_unary(Parser *parser) {
    if (accept(parser, "-"))
        return add_node(parser, "-", NULL,
                        add_node(parser, "value", json_integer(0), NONE, NONE, NONE),
                        parse_level(parser, LEVEL_UNARY), NONE);
    if (accept(parser, "+"))
        return parse_level(parser, LEVEL_UNARY);
    int node = parse_atom(parser);
    while (accept(parser, "[")) {
        node = add_node(parser, "index", NULL, node, parse_test(parser), NONE);
        expect(parser, "]");
    }
    if (!accept(parser, "**"))
        return node;
    int exponent = parse_level(parser, LEVEL_UNARY);
    return add_node(parser, "**", NULL, node, exponent, NONE);
}

static const char *take_sign(Parser *parser, int level) {
    for (const char *const *sign = signs[level]; *sign; sign++)
        if (accept(parser, *sign))
            return *sign;
    return NULL;
}

// `a < b < c` is `a < b and b < c`.
static int parse_chain(Parser *parser, int level) {
    int left = parse_level(parser, level + 1), whole = left;
    bool chained = false;
    for (const char *sign = take_sign(parser, level); sign; sign = take_sign(parser, level)) {
        bool negated = text_equal(sign, "not");
        if (negated)
            expect(parser, "in");
        int right = parse_level(parser, level + 1);
        int link =
            add_node(parser, negated ? "in" : sign, NULL, chained ? left : whole, right, NONE);
        if (negated)
            link = add_node(parser, "not", NULL, link, NONE, NONE);
        whole = chained ? add_node(parser, "and", NULL, whole, link, NONE) : link;
        left = right;
        chained = level == LEVEL_COMPARE;
    }
    return whole;
}

static int parse_level(Parser *parser, int level) {
    parser->depth++;
    refuse_if(parser, parser->depth > (MOST_DEPTH + 1) * (LEVEL_UNARY + 2),
              "nests more than 64 deep");
    int node;
    if (parser->failed)
        node = NONE;
    else if (level == LEVEL_UNARY)
        node = parse_unary(parser);
    else if (level == LEVEL_NOT && accept(parser, "not"))
        node = add_node(parser, "not", NULL, parse_level(parser, level), NONE, NONE);
    else
        node = parse_chain(parser, level);
    parser->depth--;
    return node;
}

static int parse_test(Parser *parser) {
    parser->depth++;
    int node = parse_level(parser, LEVEL_OR);
    if (accept(parser, "if")) {
        int condition = parse_level(parser, LEVEL_OR);
        expect(parser, "else");
        node = add_node(parser, "if", NULL, condition, node, parse_test(parser));
    }
    parser->depth--;
    return node;
}

bool expression_parse(const char *text, Expression *expression, Error *error) {
    *expression = (Expression){0};
    Parser parser = {.at = text, .expression = expression};
    refuse_if(&parser, strlen(text) > LONGEST_TEXT, "is longer than 64 KiB");
    expression->root = parse_test(&parser);
    skip_space(&parser);
    if (parser.exceeded)
        return error_set(error, ERROR_USAGE, "`%.60s…` %s; write it more simply", text,
                         parser.exceeded);
    if (parser.failed || *parser.at)
        return error_set(error, ERROR_USAGE,
                         "cannot read `%.200s` from `%.20s` on: it is not a plain expression", text,
                         parser.at);
    return true;
}

void expression_release(Expression *expression) {
    for (int i = 0; i < expression->count; i++)
        json_decref(expression->nodes[i].value);
    free(expression->nodes);
    *expression = (Expression){0};
}
