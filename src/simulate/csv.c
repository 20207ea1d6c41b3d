#include "simulate/csv.h"

#include <string.h>

enum { MOST_FIELDS = 1024 };

static const char *find_header(const char *text, const char *name) {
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

// Returns the position after the closing quote, or NULL if there is none.
static const char *read_quoted(const char *at, Buffer *field) {
    for (;;) {
        const char *quote = strchr(at + 1, '"');
        if (!quote)
            return NULL;
        buffer_append(field, at + 1, (size_t)(quote - at - 1));
        at = quote + 1;
        if (*at != '"')
            return at;
        buffer_add(field, "\"");
    }
}

// Returns the position where the field ends, or NULL if a quote is never closed.
static const char *read_field(const char *at, char separator, Strings *fields) {
    Buffer field = {0};
    at += strspn(at, " ");
    if (*at == '"')
        at = read_quoted(at, &field);
    if (!at) {
        buffer_release(&field);
        return NULL;
    }
    size_t length = strcspn(at, (char[]){separator, '\r', '\n', '\0'});
    size_t kept = length;
    while (kept && strchr(" \t", at[kept - 1]))
        kept--;
    if (kept)
        buffer_append(&field, at, kept);
    strings_adopt(fields, buffer_take(&field));
    return at + length;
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
    if (*end == '\r')
        end++;
    if (*end == '\n')
        end++;
    *at = end;
    return true;
}

bool csv_read(const char *text, const char *name, TakeRecord *take, void *context, Error *error) {
    const char *at = find_header(text, name);
    char separator = find_separator(at);
    while (*at) {
        const char *start = at;
        Strings fields = {0};
        bool ok = read_record(&at, separator, &fields, error);
        if (ok && !is_blank(&fields))
            ok = take(context, &fields, error);
        strings_release(&fields);
        if (!ok)
            return error_context(error, "line %d", 1 + count_line_ends(text, start));
    }
    return true;
}
