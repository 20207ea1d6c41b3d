#include "simulate/csv.h"

#include <string.h>

enum { MOST_FIELDS = 1024 };

static const char *find_names(const char *text, const char *name) {
    const char *at = strcasestr(text, name);
    while (at && at > text && !strchr("\r\n", at[-1]))
        at--;
    return at ? at : text;
}

static int count_line_ends(const char *from, const char *to) {
    int count = 0;
    for (; from < to; from++)
        count += *from == '\n' || (*from == '\r' && from[1] != '\n');
    return count;
}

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

// Moves `*at` past the record and its line's end.
static bool read_record(const char **at, char separator, Strings *fields, Error *error) {
    const char *end = read_field(*at, separator, fields);
    while (end && *end == separator && fields->count < MOST_FIELDS)
        end = read_field(end + 1, separator, fields);
    if (!end)
        return error_set(error, ERROR_USAGE, "a quote is never closed");
    if (*end == separator)
        return error_set(error, ERROR_USAGE, "it has more than %d fields", MOST_FIELDS);
    end += *end == '\r';
    *at = end + (*end == '\n');
    return true;
}

bool csv_read(const Buffer *text, const char *name, TakeRecord *take, void *context, Error *error) {
    const char *at = buffer_text(text);
    if (strlen(at) < text->size)
        return error_set(error, ERROR_USAGE,
                         "it is UTF-16 or no text at all; save it as UTF-8 CSV");
    at = find_names(at + text_mark_size(at), name);
    char separator = find_separator(at);
    while (*at) {
        const char *start = at;
        Strings fields = {0};
        bool taken = read_record(&at, separator, &fields, error) &&
                     (is_blank(&fields) || take(context, &fields, error));
        strings_release(&fields);
        if (!taken)
            return error_context(error, "line %d", 1 + count_line_ends(text->data, start));
    }
    return true;
}
