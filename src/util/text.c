#include "util/text.h"

#include "util/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void reserve(Buffer *buffer, size_t more) {
    if (buffer->data && buffer->size + more < buffer->capacity)
        return;
    buffer->capacity = buffer->size * 2 + more + 1;
    buffer->data = memory_resize(buffer->data, buffer->capacity);
}

static void format_into(Buffer *buffer, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    int length = vsnprintf(NULL, 0, format, again);
    va_end(again);
    size_t size = length < 0 ? 0 : (size_t)length;
    reserve(buffer, size);
    vsnprintf(buffer->data + buffer->size, size + 1, format, arguments);
    buffer->size += size;
}

char *text_copy(const char *text) {
    return text_slice(text, strlen(text));
}

char *text_slice(const char *text, size_t length) {
    return memcpy(memory_new(length + 1, 1), text, length);
}

char *text_format(const char *format, ...) {
    Buffer buffer = {0};
    va_list arguments;
    va_start(arguments, format);
    format_into(&buffer, format, arguments);
    va_end(arguments);
    return buffer.data;
}

bool text_equal(const char *a, const char *b) {
    return a && b ? strcmp(a, b) == 0 : a == b;
}

bool text_starts(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends(const char *text, const char *suffix) {
    size_t length = strlen(text), wanted = strlen(suffix);
    return length >= wanted && strcmp(text + length - wanted, suffix) == 0;
}

size_t text_bom_size(const char *text) {
    return text_starts(text, "\xEF\xBB\xBF") ? 3 : 0;
}

int text_index(const char *text, const char *const *names) {
    for (int i = 0; names[i]; i++)
        if (strcasecmp(text, names[i]) == 0)
            return i;
    return -1;
}

bool text_among(const char *text, const char *const *patterns) {
    for (; *patterns; patterns++) {
        if (**patterns != *text)
            continue;
        size_t length = strlen(*patterns);
        bool open_ended = length && (*patterns)[length - 1] == '*';
        if (strncmp(text, *patterns, open_ended ? length - 1 : length + 1) == 0)
            return true;
    }
    return false;
}

int text_distance(const char *a, const char *b) {
    int columns = (int)strlen(b);
    int *row = memory_new((size_t)columns + 1, sizeof *row);
    for (int j = 0; j <= columns; j++)
        row[j] = j;
    for (; *a; a++) {
        int diagonal = row[0]++;
        for (int j = 1; j <= columns; j++) {
            int replaced = diagonal + (*a != b[j - 1]);
            int shifted = 1 + (row[j] < row[j - 1] ? row[j] : row[j - 1]);
            diagonal = row[j];
            row[j] = replaced < shifted ? replaced : shifted;
        }
    }
    int distance = row[columns];
    free(row);
    return distance;
}

void buffer_append(Buffer *buffer, const void *bytes, size_t size) {
    reserve(buffer, size);
    if (size)
        memcpy(buffer->data + buffer->size, bytes, size);
    buffer->size += size;
    buffer->data[buffer->size] = '\0';
}

void buffer_add(Buffer *buffer, const char *text) {
    buffer_append(buffer, text, strlen(text));
}

void buffer_format(Buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    format_into(buffer, format, arguments);
    va_end(arguments);
}

void buffer_add_word(Buffer *buffer, const char *word) {
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,/:@%";
    if (buffer->size)
        buffer_add(buffer, " ");
    if (*word && !word[strspn(word, plain)]) {
        buffer_add(buffer, word);
        return;
    }
    buffer_add(buffer, "'");
    for (; *word; word++) {
        if (*word == '\'')
            buffer_add(buffer, "'\\''");
        else
            buffer_append(buffer, word, 1);
    }
    buffer_add(buffer, "'");
}

const char *buffer_text(const Buffer *buffer) {
    return buffer->data ? buffer->data : "";
}

char *buffer_take(Buffer *buffer) {
    char *text = buffer->data ? buffer->data : text_copy("");
    *buffer = (Buffer){0};
    return text;
}

void buffer_release(Buffer *buffer) {
    free(buffer->data);
    *buffer = (Buffer){0};
}

void strings_add(Strings *list, const char *text) {
    strings_adopt(list, text_copy(text));
}

void strings_adopt(Strings *list, char *text) {
    if (!list->items)
        list->items = (char **)memory_new(1, sizeof(char *));
    list->items[list->count++] = text;
    list->items = (char **)memory_grow((void *)list->items, list->count, sizeof(char *));
}

void strings_add_all(Strings *list, const Strings *more) {
    for (int i = 0; i < more->count; i++)
        strings_add(list, more->items[i]);
}

void strings_add_each(Strings *list, ...) {
    va_list arguments;
    va_start(arguments, list);
    for (const char *text; (text = va_arg(arguments, const char *));)
        strings_add(list, text);
    va_end(arguments);
}

void strings_split(Strings *list, const char *text, const char *separators) {
    for (text += strspn(text, separators); *text; text += strspn(text, separators)) {
        size_t length = strcspn(text, separators);
        strings_adopt(list, text_slice(text, length));
        text += length;
    }
}

char *strings_join(const Strings *list, const char *between) {
    Buffer text = {0};
    for (int i = 0; i < list->count; i++)
        buffer_format(&text, "%s%s", i ? between : "", list->items[i]);
    return buffer_take(&text);
}

int strings_find(const Strings *list, const char *text) {
    for (int i = 0; i < list->count; i++)
        if (strcmp(list->items[i], text) == 0)
            return i;
    return -1;
}

static int bytewise(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void strings_sort(Strings *list) {
    if (!list->count)
        return;
    qsort((void *)list->items, (size_t)list->count, sizeof(char *), bytewise);
    int kept = 1;
    for (int i = 1; i < list->count; i++) {
        if (strcmp(list->items[i], list->items[kept - 1]) == 0)
            free(list->items[i]);
        else
            list->items[kept++] = list->items[i];
    }
    list->count = kept;
    list->items[kept] = NULL;
}

void strings_release(Strings *list) {
    for (int i = 0; i < list->count; i++)
        free(list->items[i]);
    free((void *)list->items);
    *list = (Strings){0};
}

const char *strings_value(const Strings *pairs, const char *name) {
    for (int i = 0; i + 1 < pairs->count; i += 2)
        if (text_equal(pairs->items[i], name))
            return pairs->items[i + 1];
    return NULL;
}

void strings_values(const Strings *pairs, const char *name, Strings *texts) {
    for (int i = 0; i + 1 < pairs->count; i += 2)
        if (text_equal(pairs->items[i], name))
            strings_add(texts, pairs->items[i + 1]);
}

void strings_pack(const Strings *list, Buffer *bytes) {
    for (int i = 0; i < list->count; i++)
        buffer_append(bytes, list->items[i], strlen(list->items[i]) + 1);
}

void strings_unpack(Strings *list, const char *bytes, size_t size) {
    for (size_t at = 0; at < size;) {
        size_t length = strnlen(bytes + at, size - at);
        strings_adopt(list, text_slice(bytes + at, length));
        at += length + 1;
    }
}
