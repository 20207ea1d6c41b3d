#include "recipe/exclusion.h"

#include "util/memory.h"

#include <stdlib.h>
#include <string.h>

static int compare(const Exclusion *exclusion, const char *file, const char *from) {
    int order = strcmp(exclusion->file, file);
    return order ? order : strcmp(exclusion->from, from);
}

// The index of the first that does not come before.
static int place_of(const Exclusions *list, const char *file, const char *from) {
    int at = 0;
    while (at < list->count && compare(&list->items[at], file, from) < 0)
        at++;
    return at;
}

bool exclusions_have(const Exclusions *list, const char *file, const char *from) {
    int at = place_of(list, file, from);
    return at < list->count && compare(&list->items[at], file, from) == 0;
}

// A reason may quote a symbol, which can hold any bytes, and must be fit for JSON and a terminal.
static char *printable(const char *text) {
    char *copy = text_copy(text);
    for (char *at = copy; *at; at++)
        if (*at < ' ' || *at > '~')
            *at = '?';
    return copy;
}

void exclusions_add(Exclusions *list, const char *file, const char *from, const char *reason) {
    if (exclusions_have(list, file, from))
        return;
    int at = place_of(list, file, from);
    (void)APPEND(list->items, list->count);
    memmove(&list->items[at + 1], &list->items[at],
            (size_t)(list->count - 1 - at) * sizeof *list->items);
    list->items[at] = (Exclusion){text_copy(file), text_copy(from), printable(reason)};
}

void exclusions_add_all(Exclusions *list, const Exclusions *more) {
    for (int i = 0; i < more->count; i++)
        exclusions_add(list, more->items[i].file, more->items[i].from, more->items[i].reason);
}

void exclusions_release(Exclusions *list) {
    for (int i = 0; i < list->count; i++) {
        free(list->items[i].file);
        free(list->items[i].from);
        free(list->items[i].reason);
    }
    free(list->items);
    *list = (Exclusions){0};
}

void exclusions_pack(const Exclusions *list, Buffer *bytes) {
    for (int i = 0; i < list->count; i++)
        buffer_format(bytes, "%s%c%s%c%s%c", list->items[i].file, '\0', list->items[i].from, '\0',
                      list->items[i].reason, '\0');
}

void exclusions_unpack(Exclusions *list, const Buffer *bytes) {
    Strings fields = {0};
    strings_unpack(&fields, buffer_text(bytes), bytes->size);
    for (int i = 0; i + 2 < fields.count; i += 3)
        exclusions_add(list, fields.items[i], fields.items[i + 1], fields.items[i + 2]);
    strings_release(&fields);
}

char *exclusion_verb(const char *from) {
    if (text_equal(from, FROM_ALL))
        return text_copy("is left alone");
    if (text_equal(from, FROM_LTO))
        return text_copy("is kept out of LTO");
    return text_format("goes without %s", from);
}
