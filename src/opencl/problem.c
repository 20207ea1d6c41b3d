#include "opencl/problem.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"

#include <stdlib.h>
#include <string.h>

enum { FILE_LIMIT = 16 << 20, MOST_VALUES = 4096, MOST_DRAWS = 20000 };

static const char *text_at(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

// As C reads it. The caller frees it.
static char *spell(const json_t *value) {
    if (json_is_string(value))
        return text_copy(json_string_value(value));
    if (json_is_real(value))
        return text_format("%#.17g", json_real_value(value));
    return text_format("%lld", json_is_true(value) ? 1 : json_integer_value(value));
}

static bool is_macro_value(const json_t *value) {
    return json_is_number(value) || json_is_boolean(value) ||
           (json_string_length(value) && !strpbrk(json_string_value(value), "\t\r\n"));
}

static bool read_parameter(const json_t *entry, Problem *problem, Error *error) {
    const char *name = text_at(entry, "Name");
    json_t *given = json_object_get(entry, "Values"), *usual = json_object_get(entry, "Default");
    if (!name || !*name ||
        name[strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")] ||
        json_object_get(problem->values, name))
        return error_set(error, ERROR_USAGE,
                         "each parameter needs a Name of its own that a macro can have");
    json_t *all = json_is_string(given)
                      ? expression_evaluate(json_string_value(given), problem->values, error)
                      : json_incref(given);
    bool read = (all || !json_is_string(given)) &&
                ((json_array_size(all) && json_array_size(all) <= MOST_VALUES) ||
                 error_set(error, ERROR_USAGE, "its Values are no list of 1 to %d", MOST_VALUES));
    json_t *list = json_array();
    for (size_t i = 0; read && i < json_array_size(all); i++) {
        json_t *value = json_array_get(all, i);
        read = is_macro_value(value) ||
               error_set(error, ERROR_USAGE, "a value must be a number or one line of text");
        json_array_insert(list, json_equal(value, usual) ? 0 : i, value);
    }
    json_object_set_new(problem->values, name, list);
    json_decref(all);
    return read || error_context(error, "parameter %.100s", name);
}

// In a parameter's list, which begins with the baseline's value.
static size_t place_of(const Point *point, int knob) {
    int value = point_get(point, knob);
    return value == UNSET ? 0 : (size_t)value + 1;
}

json_t *problem_configuration(const Problem *problem, const Point *point) {
    json_t *names = json_object(), *list;
    const char *name;
    int knob = 0;
    json_object_foreach (problem->values, name, list)
        json_object_set(names, name, json_array_get(list, place_of(point, knob++)));
    return names;
}

size_t problem_size(const Problem *problem, const json_t *entry, const json_t *names,
                    Error *error) {
    json_t *all = json_copy((json_t *)names),
           *sizes = json_object_get(problem->kernel, "ProblemSize");
    if (sizes)
        json_object_set(all, "ProblemSize", sizes);
    json_t *value = json_is_string(entry)
                        ? expression_evaluate(json_string_value(entry), all, error)
                        : json_incref((json_t *)entry);
    double size = json_number_value(value);
    bool sound = size >= 1 && size < 1e15;
    if (!sound && (value || !entry))
        error_set(error, ERROR_USAGE, "a size must be a number above 0, or an expression for one");
    json_decref(value);
    json_decref(all);
    return sound ? (size_t)size : 0;
}

// As Kernel Tuner has it, ProblemSize and GridDivX go before GlobalSize.
static size_t count_groups(const Problem *problem, int dimension, const json_t *names,
                           Error *error) {
    const json_t *divisors = json_object_get(
        problem->kernel, (const char *const[]){"GridDivX", "GridDivY", "GridDivZ"}[dimension]);
    const json_t *whole =
        json_array_get(json_object_get(problem->kernel, "ProblemSize"), (size_t)dimension);
    size_t groups = whole && divisors ? problem_size(problem, whole, names, error) : 0;
    for (size_t i = 0; groups && i < json_array_size(divisors); i++) {
        size_t divisor = problem_size(problem, json_array_get(divisors, i), names, error);
        groups = divisor ? (groups + divisor - 1) / divisor : 0;
    }
    return groups;
}

static bool find_range(const Problem *problem, const json_t *names, Range *range, Error *error) {
    const char *kind = text_at(problem->kernel, "GlobalSizeType");
    *range = (Range){1, {1, 1, 1}};
    for (int i = 0; i < 3; i++) {
        const char axis[] = {"XYZ"[i], '\0'};
        const json_t *local = json_object_get(json_object_get(problem->kernel, "LocalSize"), axis);
        const json_t *global =
            json_object_get(json_object_get(problem->kernel, "GlobalSize"), axis);
        size_t side = local || !i ? problem_size(problem, local, names, error) : 1,
               groups = count_groups(problem, i, names, error);
        size_t all = groups         ? groups
                     : global || !i ? problem_size(problem, global, names, error)
                                    : 1;
        if (!side || !all)
            return error_context(error, "GlobalSize and LocalSize, %s", axis);
        range->local[i] = side;
        range->global[i] =
            (groups || (kind && !text_equal(kind, "OpenCL")) ? all : (all + side - 1) / side) *
            side;
        range->dimensions = range->global[i] > 1 ? i + 1 : range->dimensions;
    }
    for (int i = range->dimensions; i < 3; i++)
        range->local[i] = 0;
    return true;
}

// An error in a condition, such as a division by zero, rules the point out. Only then is `error`
// set.
static bool is_allowed(const Problem *problem, const Point *point, Error *error) {
    json_t *names = problem_configuration(problem, point);
    bool allowed = true;
    for (int i = 0; allowed && i < problem->condition_count; i++) {
        json_t *value = expression_value(&problem->conditions[i], names, error);
        allowed = value_is_true(value);
        json_decref(value);
    }
    allowed = allowed && find_range(problem, names, &(Range){0}, error);
    json_decref(names);
    return allowed;
}

static bool settle(void *self, Point *point) {
    Error ignored;
    return is_allowed(self, point, &ignored);
}

static bool find_point(const Problem *problem, Random *random, Point *point, Error *error) {
    for (int attempt = 0; attempt < MOST_DRAWS; attempt++) {
        const char *name;
        json_t *list;
        int knob = 0;
        json_object_foreach (problem->values, name, list)
            point_set(point, knob++, random_below(random, (int)json_array_size(list)) - 1);
        if (is_allowed(problem, point, error))
            return true;
    }
    *point = (Point){0};
    return false;
}

static Point draw(void *self, Random *random) {
    Point point = {0};
    find_point(self, random, &point, &(Error){0});
    return point;
}

// Moves each parameter's value in the baseline to the front of its list.
static bool choose_baseline(Problem *problem, Error *error) {
    Point point = {0};
    error_set(error, ERROR_USAGE,
              "the Conditions rule out its defaults, and %d random configurations", MOST_DRAWS);
    if (!is_allowed(problem, &point, error) && !find_point(problem, &(Random){1}, &point, error))
        return error_note(
            error, "Give each parameter a Default, such that together they meet the Conditions.");
    const char *name;
    json_t *list;
    json_object_foreach (problem->values, name, list) {
        size_t place = place_of(&point, problem->space.count);
        json_array_insert(list, 0, json_array_get(list, place));
        json_array_remove(list, place + 1);
        Knob *knob = space_knob(&problem->space, NULL, name);
        for (size_t i = 1; i < json_array_size(list); i++)
            strings_adopt(&knob->values, spell(json_array_get(list, i)));
        strings_adopt(&problem->usuals, spell(json_array_get(list, 0)));
        knob->usual = problem->usuals.items[problem->usuals.count - 1];
        knob->promise = knob->values.count > 0;
        knob->group = problem->space.count;
        knob->major = true;
    }
    return true;
}

static bool read_space(Problem *problem, Error *error) {
    const json_t *space = json_object_get(problem->root, "ConfigurationSpace");
    const json_t *parameters = json_object_get(space, "TuningParameters"),
                 *conditions = json_object_get(space, "Conditions");
    bool read = (json_array_size(parameters) && json_array_size(parameters) <= MOST_CHOICES) ||
                error_set(error, ERROR_USAGE, "ConfigurationSpace needs 1 to %d TuningParameters",
                          MOST_CHOICES);
    for (size_t i = 0; read && i < json_array_size(parameters); i++)
        read = read_parameter(json_array_get(parameters, i), problem, error);
    for (size_t i = 0; read && i < json_array_size(conditions); i++) {
        const char *text = text_at(json_array_get(conditions, i), "Expression");
        read = expression_parse(text ? text : "",
                                APPEND(problem->conditions, problem->condition_count), error);
    }
    return read && choose_baseline(problem, error);
}

static bool read_kernel(Problem *problem, Error *error) {
    problem->kernel = json_object_get(problem->root, "KernelSpecification");
    const char *language = text_at(problem->kernel, "Language"),
               *file = text_at(problem->kernel, "KernelFile");
    if (!language || !file || !text_at(problem->kernel, "KernelName"))
        return error_set(
            error, ERROR_USAGE,
            "it is no T1 problem: KernelSpecification needs a Language, KernelName and KernelFile");
    if (text_index(language, (const char *const[]){"OpenCL", NULL}) < 0)
        return error_set(error, ERROR_USAGE, "its Language is %.20s, and honecc tunes OpenCL",
                         language);
    char *path = path_join(problem->folder, file);
    bool read = file_read(file_exists(path) || !file_exists(file) ? path : file, FILE_LIMIT,
                          &problem->source, error);
    json_t *lines = lines_json(buffer_text(&problem->source));
    // A comment may be in any encoding, and the source must pass as JSON.
    for (size_t i = 0; !lines && i < problem->source.size; i++)
        problem->source.data[i] =
            (char)(problem->source.data[i] & 0x80 ? '?' : problem->source.data[i]);
    json_decref(lines);
    free(path);
    return read;
}

bool problem_read(const char *path, Problem *problem, Error *error) {
    Buffer text = {0};
    json_error_t fault;
    *problem = (Problem){.folder = path_parent(path), .values = json_object()};
    if (!file_read(path, FILE_LIMIT, &text, error)) {
        buffer_release(&text);
        return false;
    }
    size_t mark = text_mark_size(buffer_text(&text));
    problem->root = json_loadb(buffer_text(&text) + mark, text.size - mark, 0, &fault);
    buffer_release(&text);
    return ((problem->root ||
             error_set(error, ERROR_USAGE, "line %d: %s", fault.line, fault.text)) &&
            read_kernel(problem, error) && read_space(problem, error)) ||
           error_context(error, "%s", path);
}

static void make(void *self, const Point *point, Variant *variant) {
    const Problem *problem = self;
    json_t *names = problem_configuration(problem, point), *value;
    const char *name, *source = buffer_text(&problem->source);
    Buffer text = {0};
    json_object_foreach (names, name, value) {
        char *spelt = spell(value);
        buffer_format(&text, "#define %s %s\n", name, spelt);
        free(spelt);
    }
    buffer_format(&text, "#line 1\n%s", source + text_mark_size(source));
    *variant = (Variant){buffer_take(&text)};
    find_range(problem, names, &variant->range, &(Error){0});
    json_decref(names);
}

Field problem_field(Problem *problem, uint64_t seed) {
    Random random = {seed};
    for (int i = 0; i < COUNT(problem->stock); i++)
        problem->stock[i] = draw(problem, &random);
    return (Field){problem, &problem->space, problem->stock, NULL, COUNT(problem->stock),
                   false,   settle,          draw,           make};
}

void problem_release(Problem *problem) {
    for (int i = 0; i < problem->condition_count; i++)
        expression_release(&problem->conditions[i]);
    free(problem->conditions);
    space_release(&problem->space);
    strings_release(&problem->usuals);
    buffer_release(&problem->source);
    json_decref(problem->values);
    json_decref(problem->root);
    free(problem->folder);
}
