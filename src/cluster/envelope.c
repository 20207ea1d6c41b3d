#include "cluster/envelope.h"

#include "util/file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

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

bool envelope_parse(const Buffer *bytes, Envelope *envelope, Error *error) {
    *envelope = (Envelope){0};
    const char *text = buffer_text(bytes);
    size_t length = strcspn(text, "\n");
    char *head = text_slice(text, length < 200 ? length : 200);
    envelope_sanitise(head);
    Strings words = {0};
    strings_split(&words, head, " ");
    Hash seal = 0;
    bool sound = text[length] == '\n' && words.count >= 5 && text_equal(words.items[0], "honecc") &&
                 text_index(words.items[1], kind_names) >= 0 &&
                 hash_parse(words.items[2], &envelope->id) && hash_parse(words.items[3], &seal);
    if (sound) {
        envelope->kind = (EnvelopeKind)text_index(words.items[1], kind_names);
        snprintf(envelope->sender, sizeof envelope->sender, "%s", words.items[4]);
        buffer_append(&envelope->body, text + length + 1, bytes->size - length - 1);
        sound = hash_bytes(0, buffer_text(&envelope->body), envelope->body.size) == seal ||
                error_set(error, ERROR_USAGE, "its checksum is wrong");
    } else {
        error_set(error, ERROR_USAGE, "it reads: %s", head);
    }
    strings_release(&words);
    free(head);
    return sound;
}

bool envelope_read(const char *path, Envelope *envelope, Error *error) {
    Buffer bytes = {0};
    *envelope = (Envelope){0};
    bool read =
        file_read(path, ENVELOPE_LIMIT, &bytes, error) && envelope_parse(&bytes, envelope, error);
    buffer_release(&bytes);
    return read;
}

void envelope_release(Envelope *envelope) {
    buffer_release(&envelope->body);
}
