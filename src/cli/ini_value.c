#include "cli/ini_value.h"

#include "util/file.h"
#include "util/text.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BLANKS " \t"

static bool is_blank(char letter) {
    return letter == ' ' || letter == '\t';
}

// People quote a whole value as they would on the command line. Returns the length of such a value
// with its quotes, or 0 if it is not quoted or more than a comment follows.
static size_t quoted_length(const char *value, const char *comment_signs) {
    if (*value != '"' && *value != '\'')
        return 0;
    const char *closing = strchr(value + 1, *value);
    if (!closing)
        return 0;
    const char *rest = closing + 1 + strspn(closing + 1, BLANKS);
    if (*rest && !strchr(comment_signs, *rest))
        return 0;
    return (size_t)(closing + 1 - value);
}

// Returns the length before the comment, which, as in a shell, starts a word outside quotes.
static size_t shell_length(const char *value, const char *comment_signs) {
    const char *at = value;
    for (char quote = 0; *at; at++) {
        if (!quote && strchr(comment_signs, *at) && (at == value || is_blank(at[-1])))
            break;
        if (*at == '\\' && quote != '\'' && at[1])
            at++;
        else if (*at == quote)
            quote = 0;
        else if (!quote && (*at == '"' || *at == '\''))
            quote = *at;
    }
    return (size_t)(at - value);
}

// Finds the length of a path or pattern without its comment. A # or ; after one space is ambiguous
// in a path such as "take #2.txt", and in a pattern such as "total # of". After two blanks or a
// tab, it starts a comment.
static bool measure_text(const char *value, bool is_pattern, size_t *length, Error *error) {
    const char *at = value;
    while (*at && !(strchr("#;", *at) && at > value && is_blank(at[-1])))
        at++;
    *length = strlen(value);
    if (!*at || (!is_pattern && access(value, F_OK) == 0))
        return true;
    *length = (size_t)(at - value);
    bool set_off = at[-1] == '\t' || is_blank(at[-2]);
    if (set_off || (!is_pattern && (!at[1] || is_blank(at[1]))))
        return true;
    error_set(error, ERROR_USAGE, "'%.100s' may be a comment, or a part of the value", at);
    return error_note(error, "Put the value in quotes, or the comment on a line of its own.");
}

static char *trimmed(const char *value, size_t length) {
    while (length && is_blank(value[length - 1]))
        length--;
    return text_slice(value, length);
}

// A shell needs the quotes around the name of a file. In a command, ; is no comment sign, so the
// quotes of `"word" ; more` belong to the command too.
static bool keeps_quotes(const char *value, const char *inner, ValueKind kind) {
    if (kind >= VALUE_WORDS && file_exists(inner))
        return true;
    return kind == VALUE_SHELL && !strchr(inner, ' ') && !quoted_length(value, "#");
}

static char *read_text(const char *value, ValueKind kind, bool is_pattern, Error *error) {
    size_t length = quoted_length(value, "#;");
    if (length) {
        char *inner = text_slice(value + 1, length - 2);
        if (!keeps_quotes(value, inner, kind))
            return inner;
        free(inner);
    }
    const char *comment_signs = kind == VALUE_SHELL ? "#" : "#;";
    if (kind >= VALUE_WORDS)
        return trimmed(value, shell_length(value, comment_signs));
    if (kind != VALUE_TEXT)
        return trimmed(value, strcspn(value, comment_signs));
    if (!measure_text(value, is_pattern, &length, error))
        return NULL;
    return trimmed(value, length);
}

char *ini_value_read(const char *value, ValueKind kind, bool is_pattern, Error *error) {
    char *text = read_text(value, kind, is_pattern, error);
    if (kind != VALUE_NONE)
        return text;
    const char *meaning = "";
    if (text_index(text, LIST("yes", "true", "on", "1")) >= 0)
        meaning = "yes";
    else if (text_index(text, LIST("no", "false", "off", "0")) >= 0)
        meaning = "no";
    free(text);
    return text_copy(meaning);
}
