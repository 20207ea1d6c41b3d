// Tasks and results as files: a line that names and seals the content, and the content.
#pragma once

#include "util/hash.h"

typedef enum {
    ENVELOPE_TASK,
    ENVELOPE_ANSWER,
    ENVELOPE_REFUSAL, // the worker is unfit for every task; the body says why
    ENVELOPE_FAILURE, // it could not do this one; the same
} EnvelopeKind;

enum { ENVELOPE_LIMIT = 256 << 20 };

// Starts as {0}.
typedef struct {
    EnvelopeKind kind;
    Hash id;         // a result has that of its task
    char sender[80]; // its machine's name
    Buffer body;
} Envelope;

// Adds an envelope from this machine to `bytes`.
void envelope_print(EnvelopeKind kind, Hash id, const Buffer *body, Buffer *bytes);
void envelope_print_error(EnvelopeKind kind, Hash id, const Error *error, Buffer *bytes);

// Both fail for anything but a whole parcel.
bool envelope_parse(const Buffer *bytes, Envelope *envelope, Error *error);
bool envelope_read(const char *path, Envelope *envelope, Error *error);
void envelope_release(Envelope *envelope);

// Makes a text from another machine safe to print.
void envelope_sanitise(char *text);
