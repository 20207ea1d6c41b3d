#include "opencl/t1/expression.h"
#include "util/memory.h"
#include "util/text.h"

#include <math.h>
#include <string.h>

enum { MOST_STEPS = MOST_EXPRESSION_STEPS, BYTES_A_STEP = 8 };
// Integers are computed as doubles, which are exact only below 2^53.
static const double largest_integer = 9007199254740992.0;

typedef struct Binding {
    const char *name;
    json_t *value;
    const struct Binding *outer;
} Binding;

typedef struct {
    const ExprNode *nodes;
    const json_t *names;
    int steps;
    Error *error;
} Evaluator;

static json_t *fail(const Evaluator *evaluator, const char *fault, const char *what) {
    error_set(evaluator->error, ERROR_USAGE, "`%.100s` %s", what, fault);
    return NULL;
}

static bool is_number(const json_t *value) {
    return json_is_number(value) || json_is_boolean(value);
}

static double number_of(const json_t *value) {
    return json_is_true(value) ? 1 : json_number_value(value);
}

bool value_is_true(const json_t *value) {
    return number_of(value) != 0 || json_array_size(value) || json_string_length(value);
}

static json_t *make_number(const Evaluator *evaluator, double number, bool whole,
                           const char *sign) {
    if (!isfinite(number) || (whole && fabs(number) >= largest_integer))
        return fail(evaluator, "divides by zero, or gives too large a number", sign);
    return whole ? json_integer((json_int_t)number) : json_real(number);
}

// Lists share their items, so a short expression can make two that take for ever to compare.
static bool are_equal(Evaluator *evaluator, const json_t *a, const json_t *b) {
    if (evaluator->steps > MOST_STEPS)
        return false;
    evaluator->steps += 1 + (int)(json_string_length(a) / BYTES_A_STEP);
    if (!json_is_array(a) || !json_is_array(b))
        return is_number(a) && is_number(b) ? number_of(a) == number_of(b) : json_equal(a, b);
    bool equal = json_array_size(a) == json_array_size(b);
    for (size_t i = 0; equal && i < json_array_size(a); i++)
        equal = are_equal(evaluator, json_array_get(a, i), json_array_get(b, i));
    return equal;
}

// Python's remainder has the sign of the divisor.
static double modulo(double a, double b) {
    double rest = fmod(a, b);
    return rest + (rest != 0 && (rest < 0) != (b < 0) ? b : 0);
}

static bool compare(const char *sign, double a, double b) {
    if (text_equal(sign, "<"))
        return a < b;
    if (text_equal(sign, "<="))
        return a <= b;
    if (text_equal(sign, ">"))
        return a > b;
    return a >= b;
}

static double bitwise(const char *sign, double a, double b) {
    if (text_equal(sign, "<<"))
        return a * exp2(b);
    if (text_equal(sign, ">>"))
        return floor(a / exp2(b));
    long long x = (long long)fmin(a, largest_integer), y = (long long)fmin(b, largest_integer);
    if (text_equal(sign, "&"))
        return (double)(x & y);
    if (text_equal(sign, "|"))
        return (double)(x | y);
    return (double)(x ^ y);
}

static double arithmetic(const char *sign, double a, double b) {
    if (text_equal(sign, "+"))
        return a + b;
    if (text_equal(sign, "-"))
        return a - b;
    if (text_equal(sign, "*"))
        return a * b;
    if (text_equal(sign, "/"))
        return a / b;
    if (text_equal(sign, "//"))
        return round((a - modulo(a, b)) / b);
    if (text_equal(sign, "%"))
        return modulo(a, b);
    return pow(a, b);
}

static json_t *calculate(const Evaluator *evaluator, const char *sign, const json_t *left,
                         const json_t *right) {
    bool whole = !json_is_real(left) && !json_is_real(right);
    bool on_bits = text_among(sign, LIST("<<", ">>", "&", "|", "^"));
    if (json_is_string(left) || json_is_string(right))
        return fail(evaluator, "takes numbers, and is given text", sign);
    if (!is_number(left) || !is_number(right) || (on_bits && !whole))
        return fail(evaluator, "does not take such values", sign);
    double a = number_of(left), b = number_of(right);
    if (text_among(sign, LIST("<", "<=", ">", ">=")))
        return json_boolean(compare(sign, a, b));
    if (on_bits)
        return make_number(evaluator, bitwise(sign, a, b), true, sign);
    if (text_equal(sign, "/") || (text_equal(sign, "**") && b < 0))
        whole = false;
    return make_number(evaluator, arithmetic(sign, a, b), whole, sign);
}

static json_t *subscript(const Evaluator *evaluator, const json_t *list, const json_t *index) {
    json_int_t size = (json_int_t)json_array_size(list), place = json_integer_value(index);
    if (!json_is_integer(index) || place < -size || place >= size)
        return fail(evaluator, "is beyond its list", "[…]");
    return json_incref(json_array_get(list, (size_t)((place + size) % size)));
}

static json_t *contains(Evaluator *evaluator, const json_t *list, const json_t *item) {
    if (!json_is_array(list))
        return fail(evaluator, "needs a list", "in");
    bool found = false;
    for (size_t i = 0; i < json_array_size(list); i++)
        found |= are_equal(evaluator, item, json_array_get(list, i));
    return json_boolean(found);
}

static json_t *combine(Evaluator *evaluator, const char *sign, json_t *left, json_t *right) {
    if (text_equal(sign, "=="))
        return json_boolean(are_equal(evaluator, left, right));
    if (text_equal(sign, "!="))
        return json_boolean(!are_equal(evaluator, left, right));
    if (text_equal(sign, "index"))
        return subscript(evaluator, left, right);
    if (text_equal(sign, "in"))
        return contains(evaluator, right, left);
    if (*sign != '+' || !json_is_array(left) || !json_is_array(right))
        return calculate(evaluator, sign, left, right);
    evaluator->steps += (int)(json_array_size(left) + json_array_size(right));
    json_t *both = json_copy(left);
    json_array_extend(both, right);
    return both;
}

static json_t *make_range(Evaluator *evaluator, const json_t *arguments) {
    enum { START, STOP, STEP };
    size_t count = json_array_size(arguments);
    size_t first = count == 1 ? STOP : START;
    double bounds[] = {[START] = 0, [STOP] = 0, [STEP] = 1};
    for (size_t i = 0; i < count && count <= 3; i++) {
        const json_t *argument = json_array_get(arguments, i);
        bounds[first + i] = json_is_integer(argument) ? number_of(argument) : NAN;
    }
    double length = ceil((bounds[STOP] - bounds[START]) / bounds[STEP]);
    if (!count || count > 3 || !(length < MOST_STEPS - evaluator->steps) || bounds[STEP] == 0 ||
        fmax(fabs(bounds[START]), fabs(bounds[STOP])) >= largest_integer)
        return fail(evaluator, "takes one to three whole numbers, for a list of under a million",
                    "range");
    json_t *list = json_array();
    for (int i = 0; i < length; i++) {
        json_array_append_new(list, json_integer((json_int_t)(bounds[START] + i * bounds[STEP])));
        evaluator->steps++;
    }
    return list;
}

static json_t *sum(Evaluator *evaluator, const json_t *items) {
    json_t *total = json_integer(0);
    for (size_t i = 0; total && i < json_array_size(items); i++) {
        json_t *next = calculate(evaluator, "+", json_array_get(items, i), total);
        json_decref(total);
        total = next;
        evaluator->steps++;
    }
    return total;
}

// `name` is "min" or "max".
static json_t *extreme(Evaluator *evaluator, const char *name, const json_t *items) {
    if (!json_array_size(items))
        return fail(evaluator, "needs a value", name);
    const char *sign = text_equal(name, "min") ? "<" : ">";
    json_t *best = json_array_get(items, 0);
    for (size_t i = 0; i < json_array_size(items); i++) {
        evaluator->steps++;
        const json_t *better = calculate(evaluator, sign, json_array_get(items, i), best);
        if (!better)
            return NULL;
        if (json_is_true(better))
            best = json_array_get(items, i);
    }
    return json_incref(best);
}

// `argument` is NULL unless the call has exactly one.
static json_t *call_numeric(const Evaluator *evaluator, const char *name, const json_t *argument) {
    static const struct {
        const char *name;
        double (*apply)(double);
        bool returns_integer;
    } functions[] = {{"int", trunc, true},
                     {"ceil", ceil, true},
                     {"floor", floor, true},
                     {"log2", log2, false},
                     {"sqrt", sqrt, false}};
    if (is_number(argument)) {
        double x = number_of(argument);
        if (text_equal(name, "abs"))
            return make_number(evaluator, fabs(x), !json_is_real(argument), name);
        if (text_equal(name, "float"))
            return make_number(evaluator, x, false, name);
        for (int i = 0; i < COUNT(functions); i++)
            if (text_equal(name, functions[i].name))
                return make_number(evaluator, functions[i].apply(x), functions[i].returns_integer,
                                   name);
    }
    return fail(evaluator, "is not a function that honecc knows for such values", name);
}

static json_t *call(Evaluator *evaluator, const char *name, json_t *arguments) {
    json_t *first = json_array_get(arguments, 0);
    size_t count = json_array_size(arguments);
    bool on_list = count == 1 && json_is_array(first);
    if (text_starts(name, "math."))
        name += strlen("math.");
    if (text_equal(name, "range"))
        return make_range(evaluator, arguments);
    if (text_equal(name, "sum"))
        return sum(evaluator, on_list ? first : arguments);
    if (text_among(name, LIST("min", "max")))
        return extreme(evaluator, name, on_list ? first : arguments);
    if (on_list && text_equal(name, "len"))
        return json_integer((json_int_t)json_array_size(first));
    if (on_list && text_among(name, LIST("list", "tuple")))
        return json_incref(first);
    if (count == 2 && text_equal(name, "pow"))
        return calculate(evaluator, "**", first, json_array_get(arguments, 1));
    return call_numeric(evaluator, name, count == 1 ? first : NULL);
}
static json_t *evaluate(Evaluator *evaluator, int index, const Binding *scope);

static json_t *look_up(const Evaluator *evaluator, const char *name, const Binding *scope) {
    while (scope && !text_equal(scope->name, name))
        scope = scope->outer;
    json_t *value = scope ? scope->value : json_object_get(evaluator->names, name);
    return value ? json_incref(value) : fail(evaluator, "is not a parameter", name);
}

static json_t *make_list(Evaluator *evaluator, int first, const Binding *scope) {
    json_t *list = json_array();
    for (int item = first; item >= 0; item = evaluator->nodes[item].next) {
        if (json_array_append_new(list, evaluate(evaluator, item, scope)) != 0) {
            json_decref(list);
            return NULL;
        }
    }
    return list;
}

// Returns the items that a `for` clause yields for one value of its variable.
static json_t *evaluate_clause(Evaluator *evaluator, const ExprNode *node, const Binding *scope) {
    int condition = node->operands[1];
    json_t *test = condition < 0 ? json_true() : evaluate(evaluator, condition, scope);
    if (!test)
        return NULL;
    bool wanted = value_is_true(test);
    json_decref(test);
    return wanted ? evaluate(evaluator, node->operands[2], scope) : json_array();
}

static json_t *evaluate_comprehension(Evaluator *evaluator, const ExprNode *node, json_t *source,
                                      const Binding *scope) {
    if (!json_is_array(source))
        return fail(evaluator, "needs a list", "for");
    json_t *list = json_array();
    for (size_t i = 0; list && i < json_array_size(source); i++) {
        Binding inner = {.name = json_string_value(node->value),
                         .value = json_array_get(source, i),
                         .outer = scope};
        json_t *items = evaluate_clause(evaluator, node, &inner);
        evaluator->steps += (int)json_array_size(items) / BYTES_A_STEP;
        if (json_array_extend(list, items) != 0) {
            json_decref(list);
            list = NULL;
        }
        json_decref(items);
    }
    return list;
}

// Applies the node's operator. `first` is the value of its first operand.
static json_t *apply(Evaluator *evaluator, const ExprNode *node, json_t *first,
                     const Binding *scope) {
    const char *sign = node->sign;
    if (text_equal(sign, "call"))
        return call(evaluator, json_string_value(node->value), first);
    if (text_equal(sign, "for"))
        return evaluate_comprehension(evaluator, node, first, scope);
    if (text_equal(sign, "not"))
        return json_boolean(!value_is_true(first));
    if (text_equal(sign, "if"))
        return evaluate(evaluator, node->operands[value_is_true(first) ? 1 : 2], scope);
    if (text_equal(sign, "and"))
        return value_is_true(first) ? evaluate(evaluator, node->operands[1], scope)
                                    : json_incref(first);
    if (text_equal(sign, "or"))
        return value_is_true(first) ? json_incref(first)
                                    : evaluate(evaluator, node->operands[1], scope);
    json_t *second = evaluate(evaluator, node->operands[1], scope);
    if (!second)
        return NULL;
    json_t *result = combine(evaluator, sign, first, second);
    json_decref(second);
    return result;
}

// Gives up after too many steps, which expression_value reports.
static json_t *evaluate(Evaluator *evaluator, int index, const Binding *scope) {
    const ExprNode *node = &evaluator->nodes[index];
    if (++evaluator->steps > MOST_STEPS)
        return NULL;
    if (text_equal(node->sign, "value"))
        return json_incref(node->value);
    if (text_equal(node->sign, "name"))
        return look_up(evaluator, json_string_value(node->value), scope);
    if (text_equal(node->sign, "list"))
        return make_list(evaluator, node->operands[0], scope);
    json_t *first = evaluate(evaluator, node->operands[0], scope);
    if (!first)
        return NULL;
    json_t *result = apply(evaluator, node, first, scope);
    json_decref(first);
    return result;
}

json_t *expression_value(const Expression *expression, const json_t *names, int *steps,
                         Error *error) {
    Evaluator evaluator = {
        .nodes = expression->nodes, .names = names, .steps = *steps, .error = error};
    json_t *value = evaluate(&evaluator, expression->root, NULL);
    *steps = evaluator.steps;
    if (*steps <= MOST_STEPS)
        return value;
    json_decref(value);
    error_set(error, ERROR_USAGE, "it takes more than a million steps; write it more simply");
    return NULL;
}

json_t *expression_evaluate(const char *text, const json_t *names, int *steps, Error *error) {
    Expression expression;
    bool parsed = expression_parse(text, &expression, error);
    *steps += (int)(strlen(text) / BYTES_A_STEP) + expression.count;
    json_t *value = parsed ? expression_value(&expression, names, steps, error) : NULL;
    if (parsed && !value)
        error_context(error, "in `%.200s`", text);
    expression_release(&expression);
    return value;
}
