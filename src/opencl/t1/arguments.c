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
} ElementType;

static const ElementType elements[] = {{"bool", 1},        {"int8", 1},        {"uint8", 1},
                                       {"int16", 2},       {"uint16", 2},      {"int32", 4},
                                       {"uint32", 4},      {"int64", 8},       {"uint64", 8},
                                       {"float", 4, true}, {"double", 8, true}};

static const char *text_at(const json_t *object, const char *key, const char *otherwise) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : otherwise;
}

static bool is_keyword(const char *text, const char *word) {
    return strcasecmp(text, word) == 0;
}

// `width` is set to the number of elements in a vector type such as float4.
static const ElementType *element_named(const char *type, size_t *width) {
    for (const ElementType *element = elements; element < elements + COUNT(elements); element++) {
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

// Random numbers range from 0 to the FillValue. Without one, floats range to 1 and integers to 100.
static bool fill(const json_t *entry, const ElementType *element, size_t count, int index,
                 Buffer *content, Error *error) {
    bool is_random = is_keyword(text_at(entry, "FillType", ""), "Random");
    double value = 0, seed = index;
    if (!problem_number(entry, "FillValue", &value, error) ||
        !problem_number(entry, "RandomSeed", &seed, error))
        return false;
    Random random = {.state = (uint64_t)(long long)fmod(seed, 0x1p63)};
    if (is_random && (value == 0 || (!element->floating && value <= 1)))
        value = element->floating ? 1 : 100;
    for (size_t i = 0; i < count; i++) {
        double wide = is_random ? value * random_unit(&random) : value;
        float narrow = (float)wide;
        long long whole = wide > -9e18 && wide < 9e18 ? (long long)wide : 0;
        if (!element->floating)
            buffer_append(content, &whole, element->bytes);
        else if (element->bytes == sizeof narrow)
            buffer_append(content, &narrow, sizeof narrow);
        else
            buffer_append(content, &wide, sizeof wide);
    }
    return true;
}

typedef struct {
    const Problem *problem;
    const char *stem;
    json_t *arguments, *memories;
    size_t bytes;
    int steps;
} ArgumentWriter;

// `index` is the argument's.
static bool make_content(const ArgumentWriter *writer, const json_t *entry, int index,
                         const ElementType *element, size_t count, Buffer *content, Error *error) {
    const char *fill_type = text_at(entry, "FillType", "Constant");
    if (is_keyword(fill_type, "Constant") || is_keyword(fill_type, "Random"))
        return fill(entry, element, count, index, content, error);
    if (!is_keyword(fill_type, "BinaryRaw"))
        return error_set(
            error, ERROR_USAGE,
            "honecc does not run a problem's code, and does not support FillType %.20s; use "
            "Constant, Random or BinaryRaw",
            fill_type);
    char *path = path_join(writer->problem->folder, text_at(entry, "DataSource", ""));
    bool read = file_read(path, (size_t)ARGUMENT_MEBIBYTES << 20, content, error);
    size_t size = count * element->bytes;
    if (read && content->size != size)
        read = error_set(error, ERROR_USAGE, "%s has %zu bytes, and not %zu", path, content->size,
                         size);
    free(path);
    return read;
}

// `memory` is -1 for an argument that is no buffer, and `bytes` is empty for one that is no scalar.
static void describe_argument(ArgumentWriter *writer, char kind, int memory, size_t size,
                              const Buffer *bytes) {
    char *value = precondition_bytes(bytes->data, bytes->size);
    json_array_append_new(writer->arguments,
                          json_pack("{s:s#,s:i,s:I,s:s}", "kind", &kind, 1, "memory", memory,
                                    "size", (json_int_t)size, "value", value));
    free(value);
}

static bool add_buffer(ArgumentWriter *writer, const Buffer *content, Error *error) {
    int number = (int)json_array_size(writer->memories);
    describe_argument(writer, ARGUMENT_BUFFER, number, content->size, &(Buffer){0});
    json_array_append_new(writer->memories, json_object());
    char *path = text_format("%s.%d", writer->stem, number);
    bool written = file_write(path, content->data, content->size, error);
    free(path);
    return written;
}

static bool add_argument(ArgumentWriter *writer, const json_t *entry, int *float_bytes,
                         Error *error) {
    const char *type = text_at(entry, "Type", ""), *memory = text_at(entry, "MemoryType", "");
    bool scalar = is_keyword(memory, "Scalar"), local = is_keyword(memory, "Local");
    size_t count = 1;
    const ElementType *element = element_named(type, &count);
    if (!element || !(scalar || local || is_keyword(memory, "Vector")))
        return error_set(
            error, ERROR_USAGE,
            "honecc does not support Type '%.20s' as MemoryType '%.20s'; use whole numbers, "
            "float or double, as Scalar, Vector or Local",
            type, memory);
    // In a Size, a parameter stands for the list of its values.
    if (!scalar)
        count *= problem_size(writer->problem, json_object_get(entry, "Size"),
                              writer->problem->values, &writer->steps, error);
    if (!count)
        return error_context(error, "Size");
    size_t size = count * element->bytes;
    writer->bytes += size;
    if (writer->bytes > (size_t)ARGUMENT_MEBIBYTES << 20)
        return error_set(error, ERROR_USAGE, "the arguments hold more than %d MiB",
                         ARGUMENT_MEBIBYTES);
    *float_bytes = element->floating ? (int)element->bytes : 0;
    if (local) {
        describe_argument(writer, ARGUMENT_LOCAL, -1, size, &(Buffer){0});
        return true;
    }

    Buffer content = {0};
    bool made = make_content(writer, entry, (int)json_array_size(writer->arguments), element, count,
                             &content, error);
    if (made && scalar)
        describe_argument(writer, ARGUMENT_VALUE, -1, size, &content);
    else if (made)
        made = add_buffer(writer, &content, error);
    buffer_release(&content);
    return made;
}

// Takes ownership of `object`.
static bool write_json(const char *stem, const char *extension, json_t *object, Error *error) {
    char *path = text_format("%s%s", stem, extension);
    bool written = json_dump_file(object, path, 0) == 0;
    if (!written)
        error_system(error, "cannot write %s", path);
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
    problem_setting(problem, 0).make(problem, &(Point){0}, &baseline);
    char *path = text_format("%s.cl", stem);
    Hash program = hash_text(hash_text(0, baseline.source), options.data);
    bool written = file_write(path, baseline.source, strlen(baseline.source), error);
    if (written)
        written = write_json(
            stem, ".json",
            json_pack("{s:s,s:o,s:s,s:o,s:s}", "kernel", text_at(problem->kernel, "KernelName", ""),
                      "program", json_sprintf(HASH_FORMAT, program), "device", "", "range",
                      range_json(&baseline.range), "options", buffer_text(&options)),
            error);
    variant_release(&baseline);
    buffer_release(&options);
    free(path);
    return written;
}

// Returns the index of the argument that is a buffer and has this name, or -1.
static int find_target(const ArgumentWriter *writer, const char *name) {
    const json_t *arguments = json_object_get(writer->problem->kernel, "Arguments");
    for (size_t i = 0; name && i < json_array_size(arguments); i++)
        if (text_equal(text_at(json_array_get(arguments, i), "Name", NULL), name) &&
            is_keyword(text_at(json_array_get(arguments, i), "MemoryType", ""), "Vector"))
            return (int)i;
    return -1;
}

static bool write_expected(const ArgumentWriter *writer, const json_t *entry, int target,
                           json_int_t memory, Error *error) {
    const json_t *declared =
        json_array_get(json_object_get(writer->problem->kernel, "Arguments"), (size_t)target);
    const ElementType *element = element_named(text_at(declared, "Type", ""), &(size_t){0});
    size_t size = (size_t)json_integer_value(
        json_object_get(json_array_get(writer->arguments, (size_t)target), "size"));
    char *path = text_format("%s.%lld.expected", writer->stem, memory);
    Buffer content = {0};
    bool done = element && make_content(writer, entry, target, element, size / element->bytes,
                                        &content, error);
    if (done)
        done = file_write(path, content.data, content.size, error);
    buffer_release(&content);
    free(path);
    return done;
}

// The defaults are those of KTT, from which the format has these keys.
static bool add_reference(ArgumentWriter *writer, const json_t *entry, Error *error) {
    int target = find_target(writer, text_at(entry, "TargetName", NULL));
    if (target < 0)
        return error_set(error, ERROR_USAGE, "its TargetName is not the Name of a Vector");
    int method = text_index(
        text_at(entry, "ValidationMethod", "SideBySideComparison"),
        LIST("AbsoluteDifference", "SideBySideComparison", "SideBySideRelativeComparison"));
    if (method < 0)
        return error_set(error, ERROR_USAGE,
                         "its ValidationMethod must be AbsoluteDifference, SideBySideComparison or "
                         "SideBySideRelativeComparison");
    double threshold = 1e-4;
    if (!problem_number(entry, "ValidationThreshold", &threshold, error))
        return false;
    if (!(threshold >= 0 && isfinite(threshold)))
        return error_set(error, ERROR_USAGE, "its ValidationThreshold must be 0 or more");
    json_int_t memory = json_integer_value(
        json_object_get(json_array_get(writer->arguments, (size_t)target), "memory"));
    json_object_update_new(
        json_array_get(writer->memories, (size_t)memory),
        json_pack("{s:i,s:f}", "validation", VALIDATION_SUM + method, "threshold", threshold));
    return write_expected(writer, entry, target, memory, error);
}

static bool add_references(ArgumentWriter *writer, Error *error) {
    const json_t *references = json_object_get(writer->problem->kernel, "ReferenceArguments");
    if (references && (!json_is_array(references) ||
                       json_array_size(references) > json_array_size(writer->memories)))
        return error_set(
            error, ERROR_USAGE,
            "ReferenceArguments must be a list, with at most one item for each Vector");
    for (size_t i = 0; i < json_array_size(references); i++)
        if (!add_reference(writer, json_array_get(references, i), error))
            return error_context(error, "reference argument %zu", i + 1);
    return true;
}

static bool add_arguments(ArgumentWriter *writer, int *float_bytes, Error *error) {
    const json_t *arguments = json_object_get(writer->problem->kernel, "Arguments");
    if (!json_array_size(arguments) || json_array_size(arguments) > MOST_ARGUMENTS)
        return error_set(error, ERROR_USAGE, "KernelSpecification needs 1 to %d Arguments",
                         MOST_ARGUMENTS);
    for (size_t i = 0; i < json_array_size(arguments); i++)
        if (!add_argument(writer, json_array_get(arguments, i), &float_bytes[i], error))
            return error_context(error, "argument %zu", i + 1);
    return add_references(writer, error);
}

bool t1_capture_arguments(Problem *problem, const char *stem, int *float_bytes, Error *error) {
    ArgumentWriter writer = {
        .problem = problem, .stem = stem, .arguments = json_array(), .memories = json_array()};
    json_t *root =
        json_pack("{s:o,s:o}", "arguments", writer.arguments, "memories", writer.memories);
    if (!add_arguments(&writer, float_bytes, error)) {
        json_decref(root);
        return false;
    }
    if (!write_json(stem, ".capture", root, error))
        return false;
    return write_baseline(problem, stem, error);
}
