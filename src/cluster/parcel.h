// Tasks and results as files: a line that names and seals the content, and the content.
#pragma once

#include "base/hash.h"

typedef enum {
    PARCEL_TASK,
    PARCEL_ANSWER,
    PARCEL_REFUSAL, // the worker is unfit for every task; the body says why
    PARCEL_FAILURE, // it could not do this one; the same
} ParcelKind;

enum { PARCEL_LIMIT = 256 << 20 };

// Starts as {0}.
typedef struct {
    ParcelKind kind;
    Hash id;         // a result has that of its task
    char sender[80]; // its machine's name
    Buffer body;
} Parcel;

// Adds a parcel from this machine to `bytes`.
void parcel_print(ParcelKind kind, Hash id, const Buffer *body, Buffer *bytes);
void parcel_print_error(ParcelKind kind, Hash id, const Error *error, Buffer *bytes);

// Both fail for anything but a whole parcel.
bool parcel_parse(const Buffer *bytes, Parcel *parcel, Error *error);
bool parcel_read(const char *path, Parcel *parcel, Error *error);
void parcel_release(Parcel *parcel);

// Makes a text from another machine safe to print.
void parcel_defuse(char *text);
