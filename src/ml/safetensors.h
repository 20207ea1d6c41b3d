// Reads and writes safetensors files: eight bytes with the length of a JSON header, then the
// header, then the numbers.
//
// honecc's files hold matrices of 32-bit floats, and texts as metadata. One of those texts is a
// checksum of everything else.
#pragma once

#include "util/text.h"

// Starts as {0}.
typedef struct {
    struct json_t *header;
    Buffer data;
} Tensors;

void tensors_release(Tensors *tensors);

void tensors_put(Tensors *tensors, const char *name, const float *numbers, int rows, int columns);
void tensors_put_text(Tensors *tensors, const char *name, const char *text);
void tensors_put_number(Tensors *tensors, const char *name, long number);
void tensors_print(Tensors *tensors, Buffer *bytes);
bool tensors_save(Tensors *tensors, const char *path, Error *error);

// Refuses a file of more than `limit` bytes, or a header of more than 4 MiB. Only the header's
// syntax is checked, so that the version can be read from a file of any other version.
bool tensors_load(const char *path, size_t limit, Tensors *tensors, Error *error);
bool tensors_parse(const Buffer *bytes, Tensors *tensors);

// Whether the checksum matches.
bool tensors_checksum_matches(const Tensors *tensors);

// Both read metadata. A missing text is NULL. A number is -1 unless it is from 0 to `most`.
const char *tensors_text(const Tensors *tensors, const char *name);
long tensors_number(const Tensors *tensors, const char *name, long most);

// Returns the number of rows of a matrix, or -1.
int tensors_rows(const Tensors *tensors, const char *name);

// Copies a matrix into `numbers`. Returns false unless the matrix exists with exactly this shape.
bool tensors_get(const Tensors *tensors, const char *name, float *numbers, int rows, int columns);
