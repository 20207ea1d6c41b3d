#include "opencl/t1/problem.h"

#include "util/file.h"
#include "util/json.h"
#include "util/memory.h"
#include "util/path.h"
#include "util/progress.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { FILE_LIMIT = 16 << 20, MOST_VALUES = 4096, MOST_CONDITIONS = 1024 };
// Drawing a configuration that meets the conditions gives up at whichever limit it reaches first.
enum { DRAWS_A_POINT = 20, MOST_DRAWS = 20000, MOST_DRAWN_STEPS = 10 * MOST_EXPRESSION_STEPS };
static const double largest_size = 1e15;

static const char *text_at(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

// Returns the value as C source, which the caller frees.
static char *format_macro_value(const json_t *value) {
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

// Converts a string that holds a number to that number, and with `whole` also 2.0 to 2. The caller
// releases the result.
static json_t *as_number(const json_t *value, bool whole) {
    json_t *number =
        json_is_string(value) ? json_loads(json_string_value(value), JSON_DECODE_ANY, NULL) : NULL;
    if (!json_is_number(number)) {
        json_decref(number);
        number = json_incref((json_t *)value);
    }
    double real = json_real_value(number);
    if (!whole || !json_is_real(number) || real != trunc(real) || fabs(real) >= largest_size)
        return number;
    json_decref(number);
    return json_integer((json_int_t)real);
}

bool problem_number(const json_t *object, const char *key, double *number, Error *error) {
    json_t *value = as_number(json_object_get(object, key), false);
    bool absent = !value || json_is_null(value),
         read = json_is_number(value) || json_is_boolean(value);
    if (read)
        *number = json_is_true(value) ? 1 : json_number_value(value);
    json_decref(value);
    if (!read && !absent)
        return error_set(error, ERROR_USAGE, "its %s is not a number", key);
    return true;
}

// Converts the value to the parameter's Type. The caller releases the result.
static json_t *as_declared(const json_t *value, const json_t *parameter) {
    static const char *const numeric[] = {"float", "double", "int", "uint", NULL};
    enum { FIRST_INTEGER = 2 };
    const char *name = text_at(parameter, "Type");
    int type = name ? text_index(name, numeric) : -1;
    if (type < 0)
        return json_incref((json_t *)value);
    return as_number(value, type >= FIRST_INTEGER);
}

// Whether a Default stands for this value, as 2 does for 2.0 or "2".
static bool matches_default(const json_t *value, const json_t *usual) {
    json_t *number = as_number(value, true);
    bool meant = json_equal(number, usual);
    json_decref(number);
    return meant;
}

// Adds the parameter's values to `list`, the Default first.
static bool read_values(const json_t *parameter, const json_t *all, json_t *list, Error *error) {
    if (!json_array_size(all) || json_array_size(all) > MOST_VALUES)
        return error_set(error, ERROR_USAGE, "its Values are not a list of 1 to %d", MOST_VALUES);
    json_t *usual = as_number(json_object_get(parameter, "Default"), true);
    bool read = true, found = false;
    for (size_t i = 0; read && i < json_array_size(all); i++) {
        json_t *value = as_declared(json_array_get(all, i), parameter);
        if (!is_macro_value(value))
            read = error_set(error, ERROR_USAGE, "a value must be a number or one line of text");
        bool first = read && !found && matches_default(value, usual);
        found |= first;
        json_array_insert_new(list, first ? 0 : i, value);
    }
    if (read && !found && usual && !json_is_null(usual))
        progress_warn("the Default of %.100s is not among its Values, and is not used",
                      text_at(parameter, "Name"));
    json_decref(usual);
    return read;
}

static bool read_parameter(const json_t *entry, Problem *problem, int *steps, Error *error) {
    const char *name = text_at(entry, "Name");
    json_t *given = json_object_get(entry, "Values");
    if (!name || !*name ||
        name[strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")] ||
        json_object_get(problem->values, name))
        return error_set(error, ERROR_USAGE,
                         "each parameter needs a Name of its own that a macro can have");
    json_t *all = json_is_string(given)
                      ? expression_evaluate(json_string_value(given), problem->values, steps, error)
                      : json_incref(given);
    json_t *list = json_array();
    bool read = all || !json_is_string(given);
    if (read)
        read = read_values(entry, all, list, error);
    json_object_set_new(problem->values, name, list);
    json_decref(all);
    if (!read)
        return error_context(error, "parameter %.100s", name);
    return true;
}

// Returns an index into the parameter's list, which begins with the baseline's value.
static size_t value_index(const Point *point, int knob) {
    int value = point_get(point, knob);
    return value == UNSET ? 0 : (size_t)value + 1;
}

json_t *problem_configuration(const Problem *problem, const Point *point) {
    json_t *names = json_object(), *list;
    const char *name;
    int knob = 0;
    json_object_foreach (problem->values, name, list)
        json_object_set(names, name, json_array_get(list, value_index(point, knob++)));
    return names;
}

size_t problem_size(const Problem *problem, const json_t *entry, const json_t *names, int *steps,
                    Error *error) {
    json_t *all = json_copy((json_t *)names);
    if (problem->sizes)
        json_object_set(all, "ProblemSize", problem->sizes);
    json_t *value = json_is_string(entry)
                        ? expression_evaluate(json_string_value(entry), all, steps, error)
                        : json_incref((json_t *)entry);
    double size = json_number_value(value);
    bool valid = size >= 1 && size < largest_size;
    if (!valid && (value || !entry))
        error_set(error, ERROR_USAGE,
                  "a size must be a number from 1 to 10^15, or an expression for one");
    json_decref(value);
    json_decref(all);
    return valid ? (size_t)size : 0;
}

// Returns 0 on an error.
static size_t count_groups(const Problem *problem, const json_t *whole, const json_t *divisors,
                           const json_t *names, int *steps, Error *error) {
    if (!json_is_array(divisors) || json_array_size(divisors) > MOST_CHOICES)
        return error_set(error, ERROR_USAGE, "a GridDiv must be a list of up to %d", MOST_CHOICES);
    size_t groups = problem_size(problem, whole, names, steps, error);
    for (size_t i = 0; groups && i < json_array_size(divisors); i++) {
        size_t divisor = problem_size(problem, json_array_get(divisors, i), names, steps, error);
        groups = divisor ? (groups + divisor - 1) / divisor : 0;
    }
    return groups;
}

// As in Kernel Tuner, ProblemSize and GridDivX take precedence over GlobalSize.
static bool find_side(const Problem *problem, int dimension, const json_t *names, Range *range,
                      int *steps, Error *error) {
    static const char *const axes[] = {"X", "Y", "Z"};
    static const char *const grids[] = {"GridDivX", "GridDivY", "GridDivZ"};
    const char *axis = axes[dimension], *grid = grids[dimension];
    const char *kind = text_at(problem->kernel, "GlobalSizeType");
    const json_t *local = json_object_get(json_object_get(problem->kernel, "LocalSize"), axis);
    const json_t *global = json_object_get(json_object_get(problem->kernel, "GlobalSize"), axis);
    const json_t *divisors = json_object_get(problem->kernel, grid);
    const json_t *whole = json_array_get(problem->sizes, (size_t)dimension);
    size_t side = local || !dimension ? problem_size(problem, local, names, steps, error) : 1;
    if (!side)
        return error_context(error, "LocalSize, %s", axis);
    bool gridded = whole && divisors && !json_is_null(divisors);
    size_t groups = 1;
    if (gridded)
        groups = count_groups(problem, whole, divisors, names, steps, error);
    else if (global || !dimension)
        groups = problem_size(problem, global, names, steps, error);
    bool counts_items = !gridded && (!kind || strcasecmp(kind, "OpenCL") == 0);
    if (counts_items)
        groups = (groups + side - 1) / side;
    if ((double)groups * (double)side >= largest_size) {
        error_set(error, ERROR_USAGE, "there are more than 10^15 items");
        groups = 0;
    }
    range->local[dimension] = side;
    range->global[dimension] = groups * side;
    if (groups)
        return true;
    if (gridded)
        return error_context(error, "ProblemSize and %s", grid);
    return error_context(error, "GlobalSize, %s", axis);
}
static bool find_range(const Problem *problem, const json_t *names, Range *range, int *steps,
                       Error *error) {
    *range = (Range){.dimensions = 1, .global = {1, 1, 1}};
    for (int i = 0; i < 3; i++) {
        if (!find_side(problem, i, names, range, steps, error))
            return false;
        if (range->global[i] > 1)
            range->dimensions = i + 1;
    }
    for (int i = range->dimensions; i < 3; i++)
        range->local[i] = 0;
    return true;
}

static bool meets_conditions(const Problem *problem, const json_t *names, int *steps,
                             Error *error) {
    for (int i = 0; i < problem->condition_count; i++) {
        json_t *value = expression_value(&problem->conditions[i], names, steps, error);
        if (!value)
            return error_context(error, "condition %d", i + 1);
        bool met = value_is_true(value);
        json_decref(value);
        if (!met)
            return error_set(error, ERROR_USAGE, "the Defaults do not meet condition %d", i + 1);
    }
    return true;
}

// An error in a condition, such as a division by zero, rules the point out too.
static bool is_allowed(const Problem *problem, const Point *point, int *steps, Error *error) {
    json_t *names = problem_configuration(problem, point);
    bool allowed = meets_conditions(problem, names, steps, error);
    if (allowed)
        allowed = find_range(problem, names, &(Range){0}, steps, error);
    json_decref(names);
    return allowed;
}

static bool settle(void *self, Point *point) {
    Error ignored;
    return is_allowed(self, point, &(int){0}, &ignored);
}

static bool find_point(const Problem *problem, Random *random, Point *point) {
    const char *name;
    json_t *list;
    double enough = DRAWS_A_POINT;
    json_object_foreach (problem->values, name, list)
        enough *= (double)json_array_size(list);
    int draws = (int)fmin(enough, MOST_DRAWS);
    for (int attempt = 0, spent = 0; attempt < draws && spent < MOST_DRAWN_STEPS; attempt++) {
        int knob = 0, steps = 0;
        json_object_foreach (problem->values, name, list)
            point_set(point, knob++, random_below(random, (int)json_array_size(list)) - 1);
        Error ignored;
        if (is_allowed(problem, point, &steps, &ignored))
            return true;
        spent += steps;
    }
    *point = (Point){0};
    return false;
}

double problem_count(const Problem *problem) {
    const char *name;
    json_t *list;
    double all = 1, most = MOST_DRAWS;
    json_object_foreach (problem->values, name, list)
        all *= (double)json_array_size(list);
    Random random = {.state = 1};
    int tried = 0, allowed = 0;
    for (int spent = 0; tried < fmin(all, most) && spent < MOST_DRAWN_STEPS; tried++) {
        Point point = {0};
        int knob = 0, steps = 0, rest = tried;
        json_object_foreach (problem->values, name, list) {
            int size = (int)json_array_size(list);
            point_set(&point, knob++, (all > most ? random_below(&random, size) : rest % size) - 1);
            rest /= size;
        }
        allowed += is_allowed(problem, &point, &steps, &(Error){0});
        spent += steps;
    }
    return all * allowed / fmax(1, tried);
}

static Point draw(void *self, Random *random) {
    Point point = {0};
    find_point(self, random, &point);
    return point;
}

// Moves each parameter's value in the baseline to the front of its list.
static bool choose_baseline(Problem *problem, Error *error) {
    Point point = {0};
    if (!is_allowed(problem, &point, &(int){0}, error) &&
        !find_point(problem, &(Random){.state = 1}, &point))
        return error_note(
            error,
            "No configuration drawn at random did better. Fix that, or give Defaults that work.");
    const char *name;
    json_t *list;
    json_object_foreach (problem->values, name, list) {
        size_t place = value_index(&point, problem->space.count);
        json_array_insert(list, 0, json_array_get(list, place));
        json_array_remove(list, place + 1);
        Knob *knob = space_knob(&problem->space, NULL, name);
        for (size_t i = 1; i < json_array_size(list); i++)
            strings_adopt(&knob->values, format_macro_value(json_array_get(list, i)));
        strings_adopt(&problem->defaults, format_macro_value(json_array_get(list, 0)));
        knob->usual = problem->defaults.items[problem->defaults.count - 1];
        knob->priority = knob->values.count > 0;
        knob->group = problem->space.count;
        knob->is_base = true;
    }
    return true;
}

static bool read_conditions(const json_t *list, Problem *problem, Error *error) {
    if ((list && !json_is_array(list) && !json_is_null(list)) ||
        json_array_size(list) > MOST_CONDITIONS)
        return error_set(error, ERROR_USAGE, "the Conditions are not a list of up to %d",
                         MOST_CONDITIONS);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *text = text_at(json_array_get(list, i), "Expression");
        if (!text)
            return error_set(error, ERROR_USAGE,
                             "condition %zu is not like {\"Expression\": \"x < 8\"}", i + 1);
        if (!expression_parse(text, APPEND(problem->conditions, problem->condition_count), error))
            return error_context(error, "condition %zu", i + 1);
    }
    return true;
}

static bool read_space(Problem *problem, Error *error) {
    const json_t *space = json_object_get(problem->root, "ConfigurationSpace");
    const json_t *parameters = json_object_get(space, "TuningParameters");
    int steps = 0;
    if (!json_array_size(parameters) || json_array_size(parameters) > MOST_CHOICES)
        return error_set(error, ERROR_USAGE, "ConfigurationSpace needs 1 to %d TuningParameters",
                         MOST_CHOICES);
    for (size_t i = 0; i < json_array_size(parameters); i++)
        if (!read_parameter(json_array_get(parameters, i), problem, &steps, error))
            return false;
    if (!read_conditions(json_object_get(space, "Conditions"), problem, error))
        return false;
    return choose_baseline(problem, error);
}

static bool read_sizes(Problem *problem, Error *error) {
    const char *kind = text_at(problem->kernel, "GlobalSizeType");
    if (kind && text_index(kind, (const char *const[]){"OpenCL", "CUDA", "Vulkan", NULL}) < 0)
        return error_set(error, ERROR_USAGE,
                         "its GlobalSizeType is '%.20s', and must be OpenCL, which counts items, "
                         "or CUDA, which counts groups",
                         kind);
    const json_t *given = json_object_get(problem->kernel, "ProblemSize");
    problem->sizes = json_is_array(given) ? json_array() : as_number(given, true);
    for (size_t i = 0; i < json_array_size(given); i++)
        json_array_append_new(problem->sizes, as_number(json_array_get(given, i), true));
    return true;
}

// The source is sent as JSON, which must be UTF-8, but its comments may be in any encoding.
static void replace_invalid_utf8(Buffer *source) {
    json_t *lines = lines_json(buffer_text(source));
    if (lines) {
        json_decref(lines);
        return;
    }
    for (size_t i = 0; i < source->size; i++)
        if (source->data[i] & 0x80)
            source->data[i] = '?';
}

static bool read_kernel(Problem *problem, Error *error) {
    problem->kernel = json_object_get(problem->root, "KernelSpecification");
    const char *language = text_at(problem->kernel, "Language"),
               *file = text_at(problem->kernel, "KernelFile");
    if (!language || !file || !text_at(problem->kernel, "KernelName"))
        return error_set(error, ERROR_USAGE,
                         "it is not a T1 problem: KernelSpecification needs a Language, KernelName "
                         "and KernelFile");
    if (text_index(language, (const char *const[]){"OpenCL", NULL}) < 0)
        return error_set(error, ERROR_USAGE, "its Language is %.20s, and honecc tunes OpenCL",
                         language);
    char *path = path_join(problem->folder, file);
    const char *found = file_exists(path) || !file_exists(file) ? path : file;
    bool read = file_read_text(found, FILE_LIMIT, &problem->source, error);
    if (read)
        replace_invalid_utf8(&problem->source);
    free(path);
    return read;
}

bool problem_read(const char *path, Problem *problem, Error *error) {
    *problem = (Problem){.folder = path_parent(path), .values = json_object()};
    problem->root = json_read_file(path, FILE_LIMIT, 0, error);
    if (!problem->root)
        return false;
    if (!read_kernel(problem, error) || !read_sizes(problem, error) || !read_space(problem, error))
        return error_context(error, "%s", path);
    return true;
}

static void make(void *self, const Point *point, Variant *variant) {
    const Problem *problem = self;
    json_t *names = problem_configuration(problem, point), *value;
    const char *name, *source = buffer_text(&problem->source);
    Buffer text = {0};
    json_object_foreach (names, name, value) {
        char *formatted = format_macro_value(value);
        buffer_format(&text, "#define %s %s\n", name, formatted);
        free(formatted);
    }
    buffer_format(&text, "#line 1\n%s", source);
    *variant = (Variant){.source = buffer_take(&text)};
    find_range(problem, names, &variant->range, &(int){0}, &(Error){0});
    json_decref(names);
}

KernelSetting problem_setting(Problem *problem, uint64_t seed) {
    Random random = {.state = seed};
    for (int i = 0; i < COUNT(problem->presets); i++)
        problem->presets[i] = draw(problem, &random);
    return (KernelSetting){.self = problem,
                           .space = &problem->space,
                           .presets = problem->presets,
                           .preset_count = COUNT(problem->presets),
                           .settle = settle,
                           .draw = draw,
                           .make = make};
}
void problem_release(Problem *problem) {
    for (int i = 0; i < problem->condition_count; i++)
        expression_release(&problem->conditions[i]);
    free(problem->conditions);
    space_release(&problem->space);
    strings_release(&problem->defaults);
    buffer_release(&problem->source);
    json_decref(problem->sizes);
    json_decref(problem->values);
    json_decref(problem->root);
    free(problem->folder);
}
