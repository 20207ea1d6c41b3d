// Safetensors files: eight bytes with the length of a JSON header, the header, and the numbers.
//
// Ours hold matrices of 32-bit floats, texts as metadata, and among those a checksum of it all.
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

// A file of more than `limit` bytes, or a header of more than 4 MiB, is refused. Nothing but the
// header's syntax is checked yet, so that a version can be read from a file that is otherwise
// strange.
bool tensors_load(const char *path, size_t limit, Tensors *tensors, Error *error);
bool tensors_parse(const Buffer *bytes, Tensors *tensors);
bool tensors_are_whole(const Tensors *tensors);

// NULL if there is none; -1 if there is none from 0 to `most`.
const char *tensors_text(const Tensors *tensors, const char *name);
long tensors_number(const Tensors *tensors, const char *name, long most);

// The rows of a matrix, or -1.
int tensors_rows(const Tensors *tensors, const char *name);

// False unless there is a matrix of just this shape.
bool tensors_get(const Tensors *tensors, const char *name, float *numbers, int rows, int columns);
