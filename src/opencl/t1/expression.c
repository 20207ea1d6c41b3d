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

// From the loosest; a longer sign comes before its own start.
static const char *const signs[LEVEL_UNARY][9] = {
    {"or"},     {"and"},
    {0},        {"<=", ">=", "==", "!=", "<", ">", "in", "not"},
    {"|"},      {"^"},
    {"&"},      {"<<", ">>"},
    {"+", "-"}, {"//", "*", "/", "%"}};

// Once it has failed it takes nothing more, and every part is NONE.
typedef struct {
    const char *at;
    Expression *expression;
    int depth;
    bool failed;
    const char *excess; // the limit that made it fail, if one did
} Parser;

static bool is_word(char letter) {
    return isalnum((unsigned char)letter) || letter == '_';
}

static bool takes(Parser *parser, const char *sign) {
    parser->at += strspn(parser->at, " \t\r\n");
    bool found = !parser->failed && text_starts(parser->at, sign) &&
                 !(is_word(*sign) && is_word(parser->at[strlen(sign)]));
    parser->at += found ? strlen(sign) : 0;
    return found;
}

static void expect(Parser *parser, const char *sign) {
    parser->failed |= !takes(parser, sign);
}

static void refuse_if(Parser *parser, bool beyond, const char *excess) {
    parser->excess = beyond && !parser->failed ? excess : parser->excess;
    parser->failed |= beyond;
}

// Takes the value over.
static int grow(Parser *parser, const char *sign, json_t *value, int a, int b, int c) {
    refuse_if(parser, parser->expression->count == MOST_EXPR_NODES, "has more than 4,096 parts");
    if (parser->failed) {
        json_decref(value);
        return NONE;
    }
    *APPEND(parser->expression->expr_nodes, parser->expression->count) =
        (ExprNode){sign, value, {a, b, c}, NONE};
    return parser->expression->count - 1;
}

static int parse_test(Parser *parser);
static int parse_level(Parser *parser, int level);

static json_t *parse_name(Parser *parser) {
    size_t length = 0;
    takes(parser, "");
    while (is_word(parser->at[length]) || (length && parser->at[length] == '.'))
        length++;
    parser->failed |= !length;
    parser->at += length;
    return json_stringn(parser->at - length, length);
}

// After `for`. Each clause holds the later ones, and the last holds the item.
static int parse_clauses(Parser *parser, int item) {
    json_t *name = parse_name(parser);
    expect(parser, "in");
    int source = parse_level(parser, LEVEL_OR), condition = NONE;
    while (takes(parser, "if")) {
        int further = parse_level(parser, LEVEL_OR);
        condition =
            condition == NONE ? further : grow(parser, "and", NULL, condition, further, NONE);
    }
    parser->depth++;
    bool nested = takes(parser, "for");
    int inner = nested ? parse_clauses(parser, item) : grow(parser, "list", NULL, item, NONE, NONE);
    parser->depth--;
    return grow(parser, "for", name, source, condition, inner);
}

// Up to the closing sign. Gives a list, or a comprehension. `single` is set for one item with no
// comma.
static int parse_items(Parser *parser, const char *closing, bool *single) {
    int first = NONE, last = NONE;
    *single = false;
    while (!parser->failed && !takes(parser, closing)) {
        int item = parse_test(parser);
        if (first == NONE && takes(parser, "for")) {
            int comprehension = parse_clauses(parser, item);
            expect(parser, closing);
            return comprehension;
        }
        if (last != NONE)
            parser->expression->expr_nodes[last].next = item;
        bool more = takes(parser, ",");
        *single = first == NONE && !more;
        first = first == NONE ? item : first;
        last = item;
        if (!more) {
            expect(parser, closing);
            break;
        }
    }
    return grow(parser, "list", NULL, first, NONE, NONE);
}

static int parse_number(Parser *parser) {
    char *whole_end, *real_end;
    errno = 0;
    long long whole = strtoll(parser->at, &whole_end, text_starts(parser->at, "0x") ? 16 : 10);
    double real = strtod(parser->at, &real_end);
    json_t *value = real_end > whole_end ? json_real(real) : json_integer(whole);
    parser->failed |= errno || real_end == parser->at || !value;
    parser->at = real_end > whole_end ? real_end : whole_end;
    return grow(parser, "value", value, NONE, NONE, NONE);
}

static int parse_atom(Parser *parser) {
    bool single;
    if (takes(parser, "["))
        return parse_items(parser, "]", &single);
    if (takes(parser, "(")) {
        int list = parse_items(parser, ")", &single);
        return single && list != NONE ? parser->expression->expr_nodes[list].parts[0] : list;
    }
    if (takes(parser, "'") || takes(parser, "\"")) {
        const char *start = parser->at, *end = strchr(start, start[-1]);
        json_t *text = end && !memchr(start, '\\', (size_t)(end - start))
                           ? json_stringn(start, (size_t)(end - start))
                           : NULL;
        parser->failed |= !text;
        parser->at = end ? end + 1 : start;
        return grow(parser, "value", text, NONE, NONE, NONE);
    }
    if (isdigit((unsigned char)*parser->at) || *parser->at == '.')
        return parse_number(parser);
    for (int truth = 0; truth < 2; truth++)
        if (takes(parser, truth ? "True" : "False"))
            return grow(parser, "value", json_boolean(truth), NONE, NONE, NONE);
    json_t *name = parse_name(parser);
    if (!takes(parser, "("))
        return grow(parser, "name", name, NONE, NONE, NONE);
    int arguments = parse_items(parser, ")", &single);
    if (arguments != NONE && text_equal(parser->expression->expr_nodes[arguments].sign, "for"))
        arguments = grow(parser, "list", NULL, arguments, NONE, NONE);
    return grow(parser, "call", name, arguments, NONE, NONE);
}

static int parse_unary(Parser *parser) {
    if (takes(parser, "-"))
        return grow(parser, "-", NULL, grow(parser, "value", json_integer(0), NONE, NONE, NONE),
                    parse_level(parser, LEVEL_UNARY), NONE);
    if (takes(parser, "+"))
        return parse_level(parser, LEVEL_UNARY);
    int expr_node = parse_atom(parser);
    while (takes(parser, "[")) {
        expr_node = grow(parser, "index", NULL, expr_node, parse_test(parser), NONE);
        expect(parser, "]");
    }
    return takes(parser, "**")
               ? grow(parser, "**", NULL, expr_node, parse_level(parser, LEVEL_UNARY), NONE)
               : expr_node;
}

static const char *take_sign(Parser *parser, int level) {
    for (const char *const *sign = signs[level]; *sign; sign++)
        if (takes(parser, *sign))
            return *sign;
    return NULL;
}

// `a < b < c` is `a < b and b < c`.
static int parse_chain(Parser *parser, int level) {
    int left = parse_level(parser, level + 1), whole = left;
    bool chained = false;
    for (const char *sign; (sign = take_sign(parser, level)); chained = level == LEVEL_COMPARE) {
        bool negated = text_equal(sign, "not");
        if (negated)
            expect(parser, "in");
        int right = parse_level(parser, level + 1);
        int link = grow(parser, negated ? "in" : sign, NULL, chained ? left : whole, right, NONE);
        link = negated ? grow(parser, "not", NULL, link, NONE, NONE) : link;
        whole = chained ? grow(parser, "and", NULL, whole, link, NONE) : link;
        left = right;
    }
    return whole;
}

static int parse_level(Parser *parser, int level) {
    refuse_if(parser, ++parser->depth > (MOST_DEPTH + 1) * (LEVEL_UNARY + 2),
              "nests more than 64 deep");
    int expr_node = parser->failed         ? NONE
                    : level == LEVEL_UNARY ? parse_unary(parser)
                    : level == LEVEL_NOT && takes(parser, "not")
                        ? grow(parser, "not", NULL, parse_level(parser, level), NONE, NONE)
                        : parse_chain(parser, level);
    parser->depth--;
    return expr_node;
}

static int parse_test(Parser *parser) {
    parser->depth++;
    int expr_node = parse_level(parser, LEVEL_OR);
    if (takes(parser, "if")) {
        int condition = parse_level(parser, LEVEL_OR);
        expect(parser, "else");
        expr_node = grow(parser, "if", NULL, condition, expr_node, parse_test(parser));
    }
    parser->depth--;
    return expr_node;
}

bool expression_parse(const char *text, Expression *expression, Error *error) {
    *expression = (Expression){0};
    Parser parser = {text, expression};
    refuse_if(&parser, strlen(text) > LONGEST_TEXT, "is longer than 64 KiB");
    expression->root = parse_test(&parser);
    takes(&parser, "");
    if (parser.excess)
        return error_set(error, ERROR_USAGE, "`%.60s…` %s; write it more simply", text,
                         parser.excess);
    return (!parser.failed && !*parser.at) ||
           error_set(error, ERROR_USAGE,
                     "cannot read `%.200s` from `%.20s` on: it is no plain expression", text,
                     parser.at);
}

void expression_release(Expression *expression) {
    for (int i = 0; i < expression->count; i++)
        json_decref(expression->expr_nodes[i].value);
    free(expression->expr_nodes);
    *expression = (Expression){0};
}
