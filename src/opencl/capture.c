#include "opencl/capture.h"

#include "recipe/kernels.h"
#include "util/file.h"
#include "util/memory.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { SOURCE_LIMIT = 16 << 20 };

static json_t *load(const char *stem, const char *extension) {
    char *path = text_format("%s%s", stem, extension);
    json_t *root = json_load_file(path, 0, NULL);
    free(path);
    return root;
}

static char *copy_of(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text_copy(text) : NULL;
}

static void read_argument(json_t *object, CapturedArg *argument) {
    const char *kind = "", *value = "";
    json_int_t offset = 0, size = 0;
    argument->memory = -1;
    json_unpack(object, "{s:s,s?i,s?I,s?I,s?s}", "kind", &kind, "memory", &argument->memory,
                "offset", &offset, "size", &size, "value", &value);
    json_unpack(json_object_get(object, "sampler"), "[iii]", &argument->sampler[0],
                &argument->sampler[1], &argument->sampler[2]);
    precondition_read_bytes(value, &argument->value);
    argument->kind = *kind;
    argument->offset = (size_t)offset;
    argument->size = (size_t)size;
}

// The layer writes a memory only once the commands before the launch have ended.
static void check_memory(Capture *capture, int memory, const json_t *size) {
    char *path = capture_memory_path(capture, memory);
    struct stat about;
    if (size && !capture->obstacle &&
        (stat(path, &about) != 0 || about.st_size != json_integer_value(size)))
        capture->obstacle =
            text_copy("its buffers could not be saved: the application ended before "
                      "the launch, or $TMPDIR has no room");
    free(path);
}

static void read_contents(const json_t *root, Capture *capture) {
    const json_t *arguments = json_object_get(root, "arguments"),
                 *memories = json_object_get(root, "memories");
    for (size_t i = 0; i < 3; i++)
        capture->offset[i] =
            (size_t)json_integer_value(json_array_get(json_object_get(root, "offset"), i));
    for (size_t i = 0; i < json_array_size(arguments); i++)
        read_argument(json_array_get(arguments, i),
                      APPEND(capture->arguments, capture->argument_count));
    for (size_t i = 0; i < json_array_size(memories); i++) {
        const json_t *image = json_object_get(json_array_get(memories, i), "image");
        Memory *memory = APPEND(capture->memories, capture->memory_count);
        json_unpack(json_array_get(memories, i), "{s?i,s?F}", "validation", &memory->validation,
                    "threshold", &memory->threshold);
        check_memory(capture, (int)i, json_object_get(json_array_get(memories, i), "size"));
        for (size_t k = 0; k < 3; k++) {
            memory->image[k] = (int)json_integer_value(json_array_get(image, k));
            memory->region[k] = (size_t)json_integer_value(json_array_get(image, 3 + k));
        }
    }
}

// Returns false if something is missing.
static bool read_launch(const json_t *about, Capture *capture) {
    capture->kernel = copy_of(about, "kernel");
    capture->device = copy_of(about, "device");
    capture->options = copy_of(about, "options");
    const char *program = json_string_value(json_object_get(about, "program"));
    if (!capture->kernel || !capture->device || !capture->options || !program)
        return false;
    if (!hash_parse(program, &capture->program))
        return false;
    return range_read(json_object_get(about, "range"), &capture->range);
}

bool capture_read(const char *stem, Capture *capture, Error *error) {
    json_t *about = load(stem, ".json");
    json_t *contents = load(stem, ".capture");
    *capture = (Capture){.stem = text_copy(stem),
                         .obstacle = copy_of(contents ? contents : about, "obstacle")};
    bool complete = read_launch(about, capture);
    read_contents(contents, capture);
    json_decref(contents);
    json_decref(about);
    if (!complete)
        return error_set(error, ERROR_MACHINE, "cannot read the record of a launch, %s.json", stem);
    char *path = text_format("%s.cl", stem);
    Buffer source = {0};
    bool read = file_read(path, SOURCE_LIMIT, &source, error);
    capture->source = buffer_take(&source);
    free(path);
    return read;
}

void capture_release(Capture *capture) {
    for (int i = 0; i < capture->argument_count; i++)
        buffer_release(&capture->arguments[i].value);
    free(capture->arguments);
    free(capture->memories);
    free(capture->stem);
    free(capture->kernel);
    free(capture->device);
    free(capture->options);
    free(capture->source);
    free(capture->obstacle);
    *capture = (Capture){0};
}

char *capture_memory_path(const Capture *capture, int memory) {
    return text_format("%s.%d", capture->stem, memory);
}

Hash capture_hash(const Capture *capture) {
    char *path = text_format("%s.capture", capture->stem);
    Hash hash = launch_key(hash_number(capture->program, hash_file(path)), capture->kernel,
                           &capture->range);
    free(path);
    for (int i = 0; i < capture->memory_count; i++) {
        char *memory = capture_memory_path(capture, i);
        char *expected = text_format("%s.expected", memory);
        hash = hash_number(hash, hash_file(memory) ^ hash_file(expected));
        free(expected);
        free(memory);
    }
    return hash;
}

void capture_split_parts(const char *source, Strings *parts) {
    if (!text_starts(source, PART_LINE))
        strings_add_each(parts, "", source, NULL);
    while (text_starts(source, PART_LINE) && strchr(source, '\n')) {
        const char *options = source + strlen(PART_LINE), *text = strchr(source, '\n') + 1;
        const char *next = strstr(text, "\n" PART_LINE);
        source = next ? next + 1 : strchr(text, '\0');
        strings_adopt(parts, text_slice(options, (size_t)(text - 1 - options)));
        strings_adopt(parts, text_slice(text, (size_t)(source - text)));
    }
}

size_t capture_bytes(const Capture *capture) {
    size_t bytes = 0;
    for (int i = 0; i < capture->memory_count; i++) {
        char *path = capture_memory_path(capture, i);
        struct stat about;
        if (stat(path, &about) == 0)
            bytes += (size_t)about.st_size;
        free(path);
    }
    return bytes;
}

bool captured_args_overlap(const CapturedArg *a, const CapturedArg *b) {
    return a->memory >= 0 && a->memory == b->memory && a->offset < b->offset + b->size &&
           b->offset < a->offset + a->size;
}
