#include "cluster/parcel.h"

#include "base/file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

static const char *const kind_names[] = {"task", "answer", "refusal", "failure", NULL};

void parcel_defuse(char *text) {
    for (; *text; text++)
        if (((unsigned char)*text < ' ' && *text != '\n') || *text == '\177')
            *text = '?';
}

void parcel_print(ParcelKind kind, Hash id, const Buffer *body, Buffer *bytes) {
    struct utsname machine = {0};
    uname(&machine);
    buffer_format(bytes, "honecc %s " HASH_FORMAT " " HASH_FORMAT " %s\n", kind_names[kind], id,
                  hash_bytes(0, buffer_text(body), body->size), machine.nodename);
    buffer_append(bytes, buffer_text(body), body->size);
}

void parcel_print_error(ParcelKind kind, Hash id, const Error *error, Buffer *bytes) {
    Buffer message = {0};
    buffer_add(&message, error->message);
    parcel_print(kind, id, &message, bytes);
    buffer_release(&message);
}

bool parcel_parse(const Buffer *bytes, Parcel *parcel, Error *error) {
    *parcel = (Parcel){0};
    const char *text = buffer_text(bytes);
    size_t length = strcspn(text, "\n");
    char *head = text_slice(text, length < 200 ? length : 200);
    parcel_defuse(head);
    Strings words = {0};
    strings_split(&words, head, " ");
    Hash seal = 0;
    bool sound = text[length] == '\n' && words.count >= 5 && text_equal(words.items[0], "honecc") &&
                 text_index(words.items[1], kind_names) >= 0 &&
                 hash_parse(words.items[2], &parcel->id) && hash_parse(words.items[3], &seal);
    if (sound) {
        parcel->kind = (ParcelKind)text_index(words.items[1], kind_names);
        snprintf(parcel->sender, sizeof parcel->sender, "%s", words.items[4]);
        buffer_append(&parcel->body, text + length + 1, bytes->size - length - 1);
        sound = hash_bytes(0, buffer_text(&parcel->body), parcel->body.size) == seal ||
                error_set(error, ERROR_USAGE, "its checksum is wrong");
    } else {
        error_set(error, ERROR_USAGE, "it reads: %s", head);
    }
    strings_release(&words);
    free(head);
    return sound;
}

bool parcel_read(const char *path, Parcel *parcel, Error *error) {
    Buffer bytes = {0};
    *parcel = (Parcel){0};
    bool read = file_read(path, PARCEL_LIMIT, &bytes, error) && parcel_parse(&bytes, parcel, error);
    buffer_release(&bytes);
    return read;
}

void parcel_release(Parcel *parcel) {
    buffer_release(&parcel->body);
}
