// Writes and reads tasks and results as files. A file has a header line, with the kind, the ID, a
// checksum and the sender, and then the body.
#pragma once

#include "util/hash.h"

typedef enum {
    ENVELOPE_TASK,
    ENVELOPE_ANSWER,
    ENVELOPE_REFUSAL, // the worker is unfit for every task; the body says why
    ENVELOPE_FAILURE, // the worker could not do this task; the body says why
} EnvelopeKind;

enum { ENVELOPE_LIMIT = 256 << 20 };

// Starts as {0}.
typedef struct {
    EnvelopeKind kind;
    Hash id;         // a result has the ID of its task
    char sender[80]; // the machine's name
    Buffer body;
} Envelope;

// Adds an envelope from this machine to `bytes`.
void envelope_print(EnvelopeKind kind, Hash id, const Buffer *body, Buffer *bytes);
void envelope_print_error(EnvelopeKind kind, Hash id, const Error *error, Buffer *bytes);

// Both fail unless the envelope is complete and its checksum is right.
bool envelope_parse(const Buffer *bytes, Envelope *envelope, Error *error);
bool envelope_read(const char *path, Envelope *envelope, Error *error);
void envelope_release(Envelope *envelope);

// Makes a text from another machine safe to print.
void envelope_sanitise(char *text);
