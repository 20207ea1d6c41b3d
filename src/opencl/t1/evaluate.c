#include "opencl/t1/expression.h"
#include "util/memory.h"
#include "util/text.h"

#include <math.h>
#include <string.h>

enum { MOST_STEPS = MOST_EXPRESSION_STEPS, BYTES_A_STEP = 8 };
// Whole numbers are worked out as doubles, and so must stay below this.
static const double largest_whole = 9007199254740992.0;

typedef struct Scope {
    const char *name;
    json_t *value;
    const struct Scope *outer;
} Scope;

typedef struct {
    const ExprNode *expr_nodes;
    const json_t *names;
    int steps;
    Error *error;
} Machine;

static json_t *fail(const Machine *machine, const char *fault, const char *what) {
    error_set(machine->error, ERROR_USAGE, "`%.100s` %s", what, fault);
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

static json_t *make_number(const Machine *machine, double number, bool whole, const char *sign) {
    if (!isfinite(number) || (whole && fabs(number) >= largest_whole))
        return fail(machine, "divides by zero, or gives too large a number", sign);
    return whole ? json_integer((json_int_t)number) : json_real(number);
}

// Lists share their items, so a short expression can make two that take for ever to compare.
static bool are_equal(Machine *machine, const json_t *a, const json_t *b) {
    if (machine->steps > MOST_STEPS)
        return false;
    machine->steps += 1 + (int)(json_string_length(a) / BYTES_A_STEP);
    if (!json_is_array(a) || !json_is_array(b))
        return is_number(a) && is_number(b) ? number_of(a) == number_of(b) : json_equal(a, b);
    bool equal = json_array_size(a) == json_array_size(b);
    for (size_t i = 0; equal && i < json_array_size(a); i++)
        equal = are_equal(machine, json_array_get(a, i), json_array_get(b, i));
    return equal;
}

static json_t *calculate(const Machine *machine, const char *sign, const json_t *left,
                         const json_t *right) {
    static const char *const signs[] = {"+", "-", "*", "/", "//", "%", "**", "<<", ">>",
                                        "&", "|", "^", "<", "<=", ">", ">=", NULL};
    enum { DIVIDE = 3, POWER = 6, FIRST_OF_BITS = 7, FIRST_COMPARISON = 12 };
    int index = text_index(sign, signs);
    bool whole = !json_is_real(left) && !json_is_real(right);
    if (!is_number(left) || !is_number(right) ||
        (!whole && index >= FIRST_OF_BITS && index < FIRST_COMPARISON))
        return fail(machine,
                    json_is_string(left) || json_is_string(right)
                        ? "takes numbers, and is given text"
                        : "does not take such values",
                    sign);
    double a = number_of(left), b = number_of(right), rest = fmod(a, b);
    long long x = whole ? (long long)fmin(a, largest_whole) : 0,
              y = whole ? (long long)fmin(b, largest_whole) : 0;
    rest += rest != 0 && (rest < 0) != (b < 0) ? b : 0;
    const double results[] = {a + b,
                              a - b,
                              a * b,
                              a / b,
                              round((a - rest) / b),
                              rest,
                              pow(a, b),
                              a * exp2(b),
                              floor(a / exp2(b)),
                              (double)(x & y),
                              (double)(x | y),
                              (double)(x ^ y),
                              (a < b),
                              (a <= b),
                              (a > b),
                              (a >= b)};
    if (index >= FIRST_COMPARISON)
        return json_boolean(results[index] != 0);
    return make_number(machine, results[index],
                       whole && index != DIVIDE && !(index == POWER && b < 0), sign);
}

static json_t *combine(Machine *machine, const char *sign, json_t *left, json_t *right) {
    json_int_t size = (json_int_t)json_array_size(left), place = json_integer_value(right);
    if (text_equal(sign, "==") || text_equal(sign, "!="))
        return json_boolean(are_equal(machine, left, right) == (*sign == '='));
    if (text_equal(sign, "index"))
        return json_is_integer(right) && place >= -size && place < size
                   ? json_incref(json_array_get(left, (size_t)((place + size) % size)))
                   : fail(machine, "is beyond its list", "[…]");
    if (text_equal(sign, "in")) {
        bool found = false;
        for (size_t i = 0; i < json_array_size(right); i++)
            found |= are_equal(machine, left, json_array_get(right, i));
        return json_is_array(right) ? json_boolean(found) : fail(machine, "needs a list", sign);
    }
    if (*sign != '+' || !json_is_array(left) || !json_is_array(right))
        return calculate(machine, sign, left, right);
    machine->steps += (int)(json_array_size(left) + json_array_size(right));
    json_t *both = json_copy(left);
    json_array_extend(both, right);
    return both;
}

static json_t *make_range(Machine *machine, const json_t *arguments) {
    size_t count = json_array_size(arguments);
    double bounds[3] = {0, 0, 1};
    for (size_t i = 0; i < count && count <= 3; i++)
        bounds[i + (count == 1)] = json_is_integer(json_array_get(arguments, i))
                                       ? number_of(json_array_get(arguments, i))
                                       : NAN;
    double length = ceil((bounds[1] - bounds[0]) / bounds[2]);
    if (!count || count > 3 || !(length < MOST_STEPS - machine->steps) || bounds[2] == 0 ||
        fmax(fabs(bounds[0]), fabs(bounds[1])) >= largest_whole)
        return fail(machine, "takes one to three whole numbers, for a list of under a million",
                    "range");
    json_t *list = json_array();
    for (int i = 0; i < length; i++, machine->steps++)
        json_array_append_new(list, json_integer((json_int_t)(bounds[0] + i * bounds[2])));
    return list;
}

// min, max and sum, of a list or of several values.
static json_t *reduce(Machine *machine, const char *name, json_t *items) {
    bool sums = text_equal(name, "sum");
    json_t *result = sums ? json_integer(0) : json_incref(json_array_get(items, 0));
    for (size_t i = 0; result && i < json_array_size(items); i++, machine->steps++) {
        json_t *item = json_array_get(items, i), *next = calculate(machine,
                                                                   sums             ? "+"
                                                                   : name[1] == 'i' ? "<"
                                                                                    : ">",
                                                                   item, result);
        if (next && !sums)
            next = json_incref(json_is_true(next) ? item : result);
        json_decref(result);
        result = next;
    }
    return result || json_array_size(items) ? result : fail(machine, "needs a value", name);
}

static json_t *call(Machine *machine, const char *name, json_t *arguments) {
    static const char *const simple[] = {"abs",   "int",  "float", "ceil",
                                         "floor", "log2", "sqrt",  NULL};
    enum { FLOAT = 2, FIRST_REAL = 5 };
    json_t *first = json_array_get(arguments, 0);
    size_t count = json_array_size(arguments);
    name += text_starts(name, "math.") ? 5 : 0;
    if (text_equal(name, "range"))
        return make_range(machine, arguments);
    if (text_among(name, (const char *const[]){"min", "max", "sum", NULL}))
        return reduce(machine, name, count == 1 && json_is_array(first) ? first : arguments);
    if (count == 1 && json_is_array(first) &&
        text_among(name, (const char *const[]){"list", "tuple", "len", NULL}))
        return text_equal(name, "len") ? json_integer((json_int_t)json_array_size(first))
                                       : json_incref(first);
    if (count == 2 && text_equal(name, "pow"))
        return calculate(machine, "**", first, json_array_get(arguments, 1));
    int index = text_index(name, simple);
    if (index < 0 || count != 1 || !is_number(first))
        return fail(machine, "is no function that honecc knows for such values", name);
    double x = number_of(first);
    const double results[] = {fabs(x), trunc(x), x, ceil(x), floor(x), log2(x), sqrt(x)};
    return make_number(machine, results[index],
                       index ? index != FLOAT && index < FIRST_REAL : !json_is_real(first), name);
}

static json_t *work_out(Machine *machine, int index, const Scope *scope);

static json_t *look_up(const Machine *machine, const char *name, const Scope *scope) {
    while (scope && !text_equal(scope->name, name))
        scope = scope->outer;
    json_t *value = scope ? scope->value : json_object_get(machine->names, name);
    return value ? json_incref(value) : fail(machine, "is no parameter", name);
}

static json_t *make_list(Machine *machine, int first, const Scope *scope) {
    json_t *list = json_array();
    for (int item = first; list && item >= 0; item = machine->expr_nodes[item].next) {
        if (json_array_append_new(list, work_out(machine, item, scope)) != 0) {
            json_decref(list);
            list = NULL;
        }
    }
    return list;
}

static json_t *comprehend(Machine *machine, const ExprNode *expr_node, json_t *source,
                          const Scope *scope) {
    json_t *list = json_is_array(source) ? json_array() : fail(machine, "needs a list", "for");
    for (size_t i = 0; list && i < json_array_size(source); i++) {
        Scope inner = {json_string_value(expr_node->value), json_array_get(source, i), scope};
        json_t *wanted =
            expr_node->parts[1] < 0 ? json_true() : work_out(machine, expr_node->parts[1], &inner);
        json_t *items = !wanted                 ? NULL
                        : value_is_true(wanted) ? work_out(machine, expr_node->parts[2], &inner)
                                                : json_array();
        machine->steps += (int)json_array_size(items) / BYTES_A_STEP;
        if (json_array_extend(list, items) != 0) {
            json_decref(list);
            list = NULL;
        }
        json_decref(items);
        json_decref(wanted);
    }
    return list;
}

// `first` is the value of its first part.
static json_t *go_on(Machine *machine, const ExprNode *expr_node, json_t *first,
                     const Scope *scope) {
    const char *sign = expr_node->sign;
    if (text_equal(sign, "call"))
        return call(machine, json_string_value(expr_node->value), first);
    if (text_equal(sign, "for"))
        return comprehend(machine, expr_node, first, scope);
    if (text_equal(sign, "not"))
        return json_boolean(!value_is_true(first));
    if (text_equal(sign, "if"))
        return work_out(machine, expr_node->parts[value_is_true(first) ? 1 : 2], scope);
    if (text_equal(sign, "and") || text_equal(sign, "or"))
        return value_is_true(first) == (*sign == 'o')
                   ? json_incref(first)
                   : work_out(machine, expr_node->parts[1], scope);
    json_t *second = work_out(machine, expr_node->parts[1], scope),
           *result = second ? combine(machine, sign, first, second) : NULL;
    json_decref(second);
    return result;
}

// Gives up after too many steps, which expression_value reports.
static json_t *work_out(Machine *machine, int index, const Scope *scope) {
    const ExprNode *expr_node = &machine->expr_nodes[index];
    if (++machine->steps > MOST_STEPS)
        return NULL;
    if (text_equal(expr_node->sign, "value"))
        return json_incref(expr_node->value);
    if (text_equal(expr_node->sign, "name"))
        return look_up(machine, json_string_value(expr_node->value), scope);
    if (text_equal(expr_node->sign, "list"))
        return make_list(machine, expr_node->parts[0], scope);
    json_t *first = work_out(machine, expr_node->parts[0], scope),
           *result = first ? go_on(machine, expr_node, first, scope) : NULL;
    json_decref(first);
    return result;
}

json_t *expression_value(const Expression *expression, const json_t *names, int *steps,
                         Error *error) {
    Machine machine = {expression->expr_nodes, names, *steps, error};
    json_t *value = work_out(&machine, expression->root, NULL);
    *steps = machine.steps;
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
