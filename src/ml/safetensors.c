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

// As JSON's values it takes many times its size.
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

// `data` holds the whole file at first.
static bool split_header(Tensors *tensors) {
    Buffer *file = &tensors->data;
    uint64_t size = UINT64_MAX;
    if (file->size >= sizeof size)
        memcpy(&size, file->data, sizeof size);
    if (file->size >= sizeof size && size <= file->size - sizeof size && size <= HEADER_LIMIT)
        tensors->header = json_loadb(file->data + sizeof size, size, JSON_REJECT_DUPLICATES, NULL);
    if (!json_is_object(tensors->header))
        return false;
    file->size -= sizeof size + size;
    memmove(file->data, file->data + sizeof size + size, file->size + 1);
    return true;
}

bool tensors_load(const char *path, size_t limit, Tensors *tensors, Error *error) {
    *tensors = (Tensors){0};
    return file_read(path, limit, &tensors->data, error) &&
           (split_header(tensors) ||
            error_set(error, ERROR_USAGE, "%s is damaged, or is no safetensors file", path));
}

bool tensors_parse(const Buffer *bytes, Tensors *tensors) {
    *tensors = (Tensors){0};
    buffer_append(&tensors->data, buffer_text(bytes), bytes->size);
    return split_header(tensors);
}

bool tensors_are_whole(const Tensors *tensors) {
    char *checksum = checksum_of(tensors);
    bool whole = text_equal(checksum, tensors_text(tensors, "checksum"));
    free(checksum);
    return whole;
}

const char *tensors_text(const Tensors *tensors, const char *name) {
    return json_string_value(json_object_get(json_object_get(tensors->header, METADATA), name));
}

long tensors_number(const Tensors *tensors, const char *name, long most) {
    const char *text = tensors_text(tensors, name);
    char *end;
    long number = text && *text ? strtol(text, &end, 10) : -1;
    return number >= 0 && number <= most && !*end ? number : -1;
}

typedef struct {
    json_int_t rows, columns, start, end;
} Place;

static bool find(const Tensors *tensors, const char *name, Place *place) {
    const char *type;
    json_t *entry = json_object_get(tensors->header, name);
    return json_unpack(entry, "{s:s,s:[II!],s:[II!]}", "dtype", &type, "shape", &place->rows,
                       &place->columns, "data_offsets", &place->start, &place->end) == 0 &&
           text_equal(type, "F32") && place->rows >= 0 && place->rows <= INT_MAX &&
           place->columns > 0 && place->columns <= INT_MAX / 4 && place->start >= 0 &&
           place->start <= place->end && (size_t)place->end <= tensors->data.size &&
           place->end - place->start == place->rows * place->columns * (json_int_t)sizeof(float);
}

int tensors_rows(const Tensors *tensors, const char *name) {
    Place place;
    return find(tensors, name, &place) ? (int)place.rows : -1;
}

bool tensors_get(const Tensors *tensors, const char *name, float *numbers, int rows, int columns) {
    Place place;
    if (!find(tensors, name, &place) || place.rows != rows || place.columns != columns)
        return false;
    if (rows)
        memcpy(numbers, tensors->data.data + place.start, (size_t)(place.end - place.start));
    return true;
}
