#include "cluster/envelope.h"

#include "util/file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

enum { HEADER_LIMIT = 200 };

static const char *const kind_names[] = {"task", "answer", "refusal", "failure", NULL};

void envelope_sanitise(char *text) {
    for (; *text; text++)
        if (((unsigned char)*text < ' ' && *text != '\n') || *text == '\177')
            *text = '?';
}

void envelope_print(EnvelopeKind kind, Hash id, const Buffer *body, Buffer *bytes) {
    struct utsname machine = {0};
    uname(&machine);
    buffer_format(bytes, "honecc %s " HASH_FORMAT " " HASH_FORMAT " %s\n", kind_names[kind], id,
                  hash_bytes(0, buffer_text(body), body->size), machine.nodename);
    buffer_append(bytes, buffer_text(body), body->size);
}

void envelope_print_error(EnvelopeKind kind, Hash id, const Error *error, Buffer *bytes) {
    Buffer message = {0};
    buffer_add(&message, error->message);
    envelope_print(kind, id, &message, bytes);
    buffer_release(&message);
}

static bool parse_header(const char *header, Envelope *envelope, Hash *checksum) {
    Strings words = {0};
    strings_split(&words, header, " ");
    int kind = words.count >= 5 ? text_index(words.items[1], kind_names) : -1;
    bool valid = kind >= 0 && text_equal(words.items[0], "honecc") &&
                 hash_parse(words.items[2], &envelope->id) && hash_parse(words.items[3], checksum);
    if (valid) {
        envelope->kind = (EnvelopeKind)kind;
        snprintf(envelope->sender, sizeof envelope->sender, "%s", words.items[4]);
    }
    strings_release(&words);
    return valid;
}

bool envelope_parse(const Buffer *bytes, Envelope *envelope, Error *error) {
    *envelope = (Envelope){0};
    const char *text = buffer_text(bytes);
    size_t length = strcspn(text, "\n");
    char *header = text_slice(text, length < HEADER_LIMIT ? length : HEADER_LIMIT);
    envelope_sanitise(header);
    Hash checksum = 0;
    bool valid = text[length] == '\n' && parse_header(header, envelope, &checksum);
    if (!valid)
        error_set(error, ERROR_USAGE, "it reads: %s", header);
    free(header);
    if (!valid)
        return false;
    buffer_append(&envelope->body, text + length + 1, bytes->size - length - 1);
    if (hash_bytes(0, buffer_text(&envelope->body), envelope->body.size) != checksum)
        return error_set(error, ERROR_USAGE, "its checksum is wrong");
    return true;
}

bool envelope_read(const char *path, Envelope *envelope, Error *error) {
    Buffer bytes = {0};
    *envelope = (Envelope){0};
    bool read = file_read(path, ENVELOPE_LIMIT, &bytes, error);
    if (read)
        read = envelope_parse(&bytes, envelope, error);
    buffer_release(&bytes);
    return read;
}

void envelope_release(Envelope *envelope) {
    buffer_release(&envelope->body);
}
