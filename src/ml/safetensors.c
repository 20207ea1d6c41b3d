#include "ml/safetensors.h"

#include "util/file.h"
#include "util/hash.h"

#include <endian.h>
#include <jansson.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(BYTE_ORDER == LITTLE_ENDIAN, "the numbers are copied as they lie in memory");

#define METADATA "__metadata__"

// A parsed header takes many times its size in memory.
enum { HEADER_LIMIT = 4 << 20 };

void tensors_release(Tensors *tensors) {
    json_decref(tensors->header);
    buffer_release(&tensors->data);
    *tensors = (Tensors){0};
}

static json_t *header_of(Tensors *tensors) {
    if (!tensors->header)
        tensors->header = json_pack("{s:{}}", METADATA);
    return tensors->header;
}

void tensors_put(Tensors *tensors, const char *name, const float *numbers, int rows, int columns) {
    json_int_t start = (json_int_t)tensors->data.size;
    if (rows)
        buffer_append(&tensors->data, numbers, (size_t)rows * (size_t)columns * sizeof(float));
    json_object_set_new(header_of(tensors), name,
                        json_pack("{s:s,s:[i,i],s:[I,I]}", "dtype", "F32", "shape", rows, columns,
                                  "data_offsets", start, (json_int_t)tensors->data.size));
}

void tensors_put_text(Tensors *tensors, const char *name, const char *text) {
    json_object_set_new(json_object_get(header_of(tensors), METADATA), name, json_string(text));
}

void tensors_put_number(Tensors *tensors, const char *name, long number) {
    char *text = text_format("%ld", number);
    tensors_put_text(tensors, name, text);
    free(text);
}

static char *checksum_of(const Tensors *tensors) {
    json_t *header = json_deep_copy(tensors->header);
    json_object_del(json_object_get(header, METADATA), "checksum");
    char *text = json_dumps(header, JSON_COMPACT | JSON_SORT_KEYS);
    Hash hash = hash_bytes(hash_text(0, text), buffer_text(&tensors->data), tensors->data.size);
    free(text);
    json_decref(header);
    return text_format(HASH_FORMAT, hash);
}

void tensors_print(Tensors *tensors, Buffer *bytes) {
    char *checksum = checksum_of(tensors);
    tensors_put_text(tensors, "checksum", checksum);
    char *header = json_dumps(tensors->header, JSON_COMPACT | JSON_SORT_KEYS);
    uint64_t size = (strlen(header) + 7) / 8 * 8;
    buffer_append(bytes, &size, sizeof size);
    buffer_format(bytes, "%-*s", (int)size, header);
    buffer_append(bytes, buffer_text(&tensors->data), tensors->data.size);
    free(header);
    free(checksum);
}

bool tensors_save(Tensors *tensors, const char *path, Error *error) {
    Buffer file = {0};
    tensors_print(tensors, &file);
    bool saved = file_replace(path, file.data, file.size, error);
    buffer_release(&file);
    return saved;
}

// Parses the header of the file in `tensors->data`, and leaves only the numbers there.
static bool split_header(Tensors *tensors) {
    Buffer *file = &tensors->data;
    uint64_t size;
    if (file->size < sizeof size)
        return false;
    memcpy(&size, file->data, sizeof size);
    if (size > file->size - sizeof size || size > HEADER_LIMIT)
        return false;
    tensors->header = json_loadb(file->data + sizeof size, size, JSON_REJECT_DUPLICATES, NULL);
    if (!json_is_object(tensors->header))
        return false;
    file->size -= sizeof size + size;
    memmove(file->data, file->data + sizeof size + size, file->size + 1);
    return true;
}

bool tensors_load(const char *path, size_t limit, Tensors *tensors, Error *error) {
    *tensors = (Tensors){0};
    if (!file_read(path, limit, &tensors->data, error))
        return false;
    if (!split_header(tensors))
        return error_set(error, ERROR_USAGE, "%s is damaged, or is not a safetensors file", path);
    return true;
}

bool tensors_parse(const Buffer *bytes, Tensors *tensors) {
    *tensors = (Tensors){0};
    buffer_append(&tensors->data, buffer_text(bytes), bytes->size);
    return split_header(tensors);
}

bool tensors_checksum_matches(const Tensors *tensors) {
    char *checksum = checksum_of(tensors);
    bool matches = text_equal(checksum, tensors_text(tensors, "checksum"));
    free(checksum);
    return matches;
}

const char *tensors_text(const Tensors *tensors, const char *name) {
    return json_string_value(json_object_get(json_object_get(tensors->header, METADATA), name));
}

long tensors_number(const Tensors *tensors, const char *name, long most) {
    const char *text = tensors_text(tensors, name);
    if (!text || !*text)
        return -1;
    char *end;
    long number = strtol(text, &end, 10);
    return !*end && number >= 0 && number <= most ? number : -1;
}

typedef struct {
    json_int_t rows, columns, start, end;
} TensorLayout;

static bool find(const Tensors *tensors, const char *name, TensorLayout *layout) {
    const char *type;
    json_t *entry = json_object_get(tensors->header, name);
    if (json_unpack(entry, "{s:s,s:[II!],s:[II!]}", "dtype", &type, "shape", &layout->rows,
                    &layout->columns, "data_offsets", &layout->start, &layout->end) != 0)
        return false;
    if (!text_equal(type, "F32"))
        return false;
    if (layout->rows < 0 || layout->rows > INT_MAX || layout->columns <= 0 ||
        layout->columns > INT_MAX / 4)
        return false;
    if (layout->start < 0 || layout->start > layout->end ||
        (size_t)layout->end > tensors->data.size)
        return false;
    return layout->end - layout->start ==
           layout->rows * layout->columns * (json_int_t)sizeof(float);
}

int tensors_rows(const Tensors *tensors, const char *name) {
    TensorLayout layout;
    return find(tensors, name, &layout) ? (int)layout.rows : -1;
}

bool tensors_get(const Tensors *tensors, const char *name, float *numbers, int rows, int columns) {
    TensorLayout layout;
    if (!find(tensors, name, &layout) || layout.rows != rows || layout.columns != columns)
        return false;
    if (rows)
        memcpy(numbers, tensors->data.data + layout.start, (size_t)(layout.end - layout.start));
    return true;
}
