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

// People quote a whole value as they would on the command line. Gives its length with the quotes,
// or 0 if more than a comment follows them.
static size_t quoted_length(const char *value, const char *marks) {
    const char *closing = *value == '"' || *value == '\'' ? strchr(value + 1, *value) : NULL;
    if (!closing)
        return 0;
    const char *rest = closing + 1 + strspn(closing + 1, BLANKS);
    return !*rest || strchr(marks, *rest) ? (size_t)(closing + 1 - value) : 0;
}

// As for a shell, a comment starts with a word, outside quotes.
static size_t shell_length(const char *value, const char *marks) {
    const char *at = value;
    for (char quote = 0; *at; at++) {
        if (!quote && strchr(marks, *at) && (at == value || is_blank(at[-1])))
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

// In "take #2.txt" the mark clings to a word, and patterns such as "total # of" are common. A mark
// that is set off by two blanks or a tab is neither.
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

static char *read_text(const char *value, ValueKind kind, bool is_pattern, Error *error) {
    const char *marks = kind == VALUE_SHELL ? "#" : "#;";
    size_t length = quoted_length(value, "#;");
    if (length) {
        char *inner = text_slice(value + 1, length - 2);
        // For a shell, quotes around the name of a file are meant for it, and ; ends a command.
        bool for_shell = kind >= VALUE_WORDS && file_exists(inner);
        if (!for_shell &&
            (kind != VALUE_SHELL || strchr(inner, ' ') || quoted_length(value, marks)))
            return inner;
        free(inner);
    }
    if (kind >= VALUE_WORDS)
        return trimmed(value, shell_length(value, marks));
    if (kind != VALUE_TEXT)
        return trimmed(value, strcspn(value, marks));
    return measure_text(value, is_pattern, &length, error) ? trimmed(value, length) : NULL;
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
