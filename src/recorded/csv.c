#include "recorded/csv.h"

#include <string.h>

static char find_separator(const char *text) {
    text += strspn(text, "\r\n");
    size_t length = strcspn(text, "\r\n"), most = 0;
    char chosen = ',';
    for (const char *separator = ",;\t"; *separator; separator++) {
        size_t count = 0;
        for (size_t i = 0; i < length; i++)
            count += text[i] == *separator;
        if (count > most) {
            most = count;
            chosen = *separator;
        }
    }
    return chosen;
}

// Gives the place after the closing quote, or NULL if there is none.
static const char *read_quoted(const char *at, Buffer *field) {
    for (const char *quote; (quote = strchr(at + 1, '"')); at = quote + 1) {
        buffer_append(field, at + 1, (size_t)(quote - at - 1));
        if (quote[1] != '"')
            return quote + 1;
        buffer_add(field, "\"");
    }
    return NULL;
}

// Gives the place where the field ends, or NULL.
static const char *read_field(const char *at, char separator, Strings *fields) {
    Buffer field = {0};
    at += strspn(at, " ");
    at = *at == '"' ? read_quoted(at, &field) : at;
    size_t length = at ? strcspn(at, (char[]){separator, '\r', '\n', '\0'}) : 0, kept = length;
    while (kept && strchr(" \t", at[kept - 1]))
        kept--;
    if (kept)
        buffer_append(&field, at, kept);
    strings_adopt(fields, buffer_take(&field));
    return at ? at + length : NULL;
}

static bool is_blank(const Strings *fields) {
    for (int i = 0; i < fields->count; i++)
        if (*fields->items[i])
            return false;
    return true;
}

bool csv_read(const Buffer *text, TakeRecord *take, void *context, Error *error) {
    const char *at = buffer_text(text);
    if (strlen(at) < text->size)
        return error_set(error, ERROR_USAGE,
                         "it is UTF-16 or no text at all; save it as UTF-8 CSV");
    at += text_mark_size(at);
    char separator = find_separator(at);
    for (int line = 1; *at; line++) {
        Strings fields = {0};
        at = read_field(at, separator, &fields);
        while (at && *at == separator)
            at = read_field(at + 1, separator, &fields);
        bool taken = at ? is_blank(&fields) || take(context, &fields, error)
                        : error_set(error, ERROR_USAGE, "a quote is never closed");
        strings_release(&fields);
        if (!taken || !at)
            return error_context(error, "line %d", line);
        at += *at == '\r';
        at += *at == '\n';
    }
    return true;
}
