#include "opencl/t1/arguments.h"

#include "util/file.h"
#include "util/memory.h"
#include "util/path.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *name;
    size_t bytes;
    bool floating;
} Element;

static const Element elements[] = {{"bool", 1},        {"int8", 1},        {"uint8", 1},
                                   {"int16", 2},       {"uint16", 2},      {"int32", 4},
                                   {"uint32", 4},      {"int64", 8},       {"uint64", 8},
                                   {"float", 4, true}, {"double", 8, true}};

static const char *text_at(const json_t *object, const char *key, const char *otherwise) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : otherwise;
}

static bool is(const char *text, const char *word) {
    return strcasecmp(text, word) == 0;
}

// `width` is set to the numbers in a vector such as float4.
static const Element *element_named(const char *type, size_t *width) {
    for (const Element *element = elements; element < elements + COUNT(elements); element++) {
        char *end;
        if (strncasecmp(type, element->name, strlen(element->name)) != 0)
            continue;
        const char *rest = type + strlen(element->name);
        *width = *rest ? strtoul(rest, &end, 10) : 1;
        if (!*rest || (element->floating && !*end && *width > 1 && *width <= 16))
            return element;
    }
    return NULL;
}

// Random numbers lie from 0 to the FillValue, or to 1; whole ones to 100.
static bool fill(const json_t *entry, const Element *element, size_t count, int index,
                 Buffer *content, Error *error) {
    bool varied = is(text_at(entry, "FillType", ""), "Random");
    double value = 0, seed = index;
    if (!problem_number(entry, "FillValue", &value, error) ||
        !problem_number(entry, "RandomSeed", &seed, error))
        return false;
    Random random = {(uint64_t)(long long)fmod(seed, 0x1p63)};
    if (varied && (value == 0 || (!element->floating && value <= 1)))
        value = element->floating ? 1 : 100;
    for (size_t i = 0; i < count; i++) {
        double wide = varied ? value * random_unit(&random) : value;
        float narrow = (float)wide;
        long long whole = wide > -9e18 && wide < 9e18 ? (long long)wide : 0;
        buffer_append(content,
                      !element->floating                ? (void *)&whole
                      : element->bytes == sizeof narrow ? (void *)&narrow
                                                        : (void *)&wide,
                      element->bytes);
    }
    return true;
}

typedef struct {
    const Problem *problem;
    const char *stem;
    json_t *arguments, *memories;
    size_t bytes;
    int steps;
} Filling;

static bool make_content(const Filling *filling, const json_t *entry, const Element *element,
                         size_t count, Buffer *content, Error *error) {
    const char *way = text_at(entry, "FillType", "Constant");
    if (is(way, "Constant") || is(way, "Random"))
        return fill(entry, element, count, (int)json_array_size(filling->arguments), content,
                    error);
    if (!is(way, "BinaryRaw"))
        return error_set(error, ERROR_USAGE,
                         "honecc runs no code of a problem's, and takes no FillType %.20s; use "
                         "Constant, Random or BinaryRaw",
                         way);
    char *path = path_join(filling->problem->folder, text_at(entry, "DataSource", ""));
    bool read = file_read(path, (size_t)CAPTURE_MEBIBYTES << 20, content, error) &&
                (content->size == count * element->bytes ||
                 error_set(error, ERROR_USAGE, "%s has %zu bytes, and not %zu", path, content->size,
                           count * element->bytes));
    free(path);
    return read;
}

// In a Size, a parameter stands for the list of its values.
static bool add_argument(Filling *filling, const json_t *entry, int *float_bytes, Error *error) {
    const char *type = text_at(entry, "Type", ""), *memory = text_at(entry, "MemoryType", "");
    bool scalar = is(memory, "Scalar"), local = is(memory, "Local");
    size_t width = 1;
    const Element *element = element_named(type, &width);
    if (!element || !(scalar || local || is(memory, "Vector")))
        return error_set(error, ERROR_USAGE,
                         "honecc takes no Type '%.20s' as MemoryType '%.20s'; use whole numbers, "
                         "float or double, as Scalar, Vector or Local",
                         type, memory);
    size_t count =
        width * (scalar ? 1
                        : problem_size(filling->problem, json_object_get(entry, "Size"),
                                       filling->problem->values, &filling->steps, error));
    size_t size = count * element->bytes;
    if (!count)
        return error_context(error, "Size");
    if ((filling->bytes += size) > (size_t)CAPTURE_MEBIBYTES << 20)
        return error_set(error, ERROR_USAGE, "the arguments hold more than %d MiB",
                         CAPTURE_MEBIBYTES);

    Buffer content = {0};
    int number = (int)json_array_size(filling->memories);
    char *path = text_format("%s.%d", filling->stem, number);
    bool made = local || (make_content(filling, entry, element, count, &content, error) &&
                          (scalar || file_write(path, content.data, size, error)));
    char *value = precondition_bytes(content.data, scalar && made ? size : 0);
    json_array_append_new(filling->arguments, json_pack("{s:s#,s:i,s:I,s:s}", "kind",
                                                        &(char){scalar  ? ARGUMENT_VALUE
                                                                : local ? ARGUMENT_LOCAL
                                                                        : ARGUMENT_BUFFER},
                                                        1, "memory", scalar || local ? -1 : number,
                                                        "size", (json_int_t)size, "value", value));
    if (!scalar && !local)
        json_array_append_new(filling->memories, json_object());
    *float_bytes = element->floating ? (int)element->bytes : 0;
    buffer_release(&content);
    free(value);
    free(path);
    return made;
}

// Takes the object over.
static bool write_json(const char *stem, const char *extension, json_t *object, Error *error) {
    char *path = text_format("%s%s", stem, extension);
    bool written =
        json_dump_file(object, path, 0) == 0 || error_system(error, "cannot write %s", path);
    json_decref(object);
    free(path);
    return written;
}

static bool write_baseline(Problem *problem, const char *stem, Error *error) {
    const json_t *given = json_object_get(problem->kernel, "CompilerOptions");
    Buffer options = {0};
    Variant baseline;
    for (size_t i = 0; i < json_array_size(given); i++)
        if (json_is_string(json_array_get(given, i)))
            buffer_format(&options, "%s ", json_string_value(json_array_get(given, i)));
    problem_field(problem, 0).make(problem, &(Point){0}, &baseline);
    char *path = text_format("%s.cl", stem);
    Hash program = hash_text(hash_text(0, baseline.source), options.data);
    bool written =
        file_write(path, baseline.source, strlen(baseline.source), error) &&
        write_json(stem, ".json",
                   json_pack("{s:s,s:o,s:s,s:o,s:s}", "kernel",
                             text_at(problem->kernel, "KernelName", ""), "program",
                             json_sprintf(HASH_FORMAT, program), "device", "", "range",
                             range_json(&baseline.range), "options", buffer_text(&options)),
                   error);
    variant_release(&baseline);
    buffer_release(&options);
    free(path);
    return written;
}

bool t1_capture_arguments(Problem *problem, const char *stem, int *float_bytes, Error *error) {
    const json_t *arguments = json_object_get(problem->kernel, "Arguments");
    Filling filling = {problem, stem, json_array(), json_array()};
    json_t *root =
        json_pack("{s:o,s:o}", "arguments", filling.arguments, "memories", filling.memories);
    bool made = (json_array_size(arguments) && json_array_size(arguments) <= MOST_ARGUMENTS) ||
                error_set(error, ERROR_USAGE, "KernelSpecification needs 1 to %d Arguments",
                          MOST_ARGUMENTS);
    for (size_t i = 0; made && i < json_array_size(arguments); i++)
        made = add_argument(&filling, json_array_get(arguments, i), &float_bytes[i], error) ||
               error_context(error, "argument %zu", i + 1);
    made = made && write_json(stem, ".capture", json_incref(root), error) &&
           write_baseline(problem, stem, error);
    json_decref(root);
    return made;
}
