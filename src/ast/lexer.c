#include "ast/lexer.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static bool is_letter(char c) {
    return isalnum((unsigned char)c) || c == '_' || c == '$' || (unsigned char)c >= 0x80;
}

static int continuation_length(const char *at) {
    if (*at != '\\')
        return 0;
    int spaces = (int)strspn(at + 1, " \t\r");
    return at[1 + spaces] == '\n' ? spaces + 2 : 0;
}

// Returns the length of the space, line continuation or comment that starts at `at`, or 0.
static int gap_length(const char *at) {
    if (text_starts(at, "/*")) {
        const char *close = strstr(at + 2, "*/");
        return close ? (int)(close + 2 - at) : (int)strlen(at);
    }
    if (!text_starts(at, "//"))
        return isspace((unsigned char)*at) ? 1 : continuation_length(at);
    int length = 0;
    while (at[length] && at[length] != '\n') {
        int continued = continuation_length(at + length);
        length += continued ? continued : 1;
    }
    return length;
}

static int quoted_length(const char *at) {
    int length = 1;
    while (at[length] && at[length] != *at && at[length] != '\n') {
        int continued = continuation_length(at + length);
        if (continued)
            length += continued;
        else if (at[length] == '\\' && at[length + 1])
            length += 2;
        else
            length++;
    }
    return at[length] == *at ? length + 1 : length;
}

// Returns the length of a raw string, R"x( … )x", counted from its quote; 0 if none starts there.
static int raw_string_length(const char *at) {
    enum { LONGEST_DELIMITER = 16 };
    int delimiter = 0;
    while (delimiter < LONGEST_DELIMITER && !strchr("()\\ \t\n", at[1 + delimiter]))
        delimiter++;
    if (at[1 + delimiter] != '(')
        return 0;
    char *closing = text_format(")%.*s\"", delimiter, at + 1);
    const char *close = strstr(at, closing);
    int length = close ? (int)(close - at) + delimiter + 2 : (int)strlen(at);
    free(closing);
    return length;
}

static int token_length(const char *at) {
    if (*at == '"' || *at == '\'')
        return quoted_length(at);
    if (text_starts(at, "->") || text_starts(at, "::"))
        return 2;
    if (!is_letter(*at))
        return *at ? 1 : 0;
    bool number = isdigit((unsigned char)*at);
    int length = 0;
    while (is_letter(at[length]) || (number && at[length] && strchr(".'", at[length])))
        length++;
    if (length <= 3 && at[length - 1] == 'R' && at[length] == '"')
        length += raw_string_length(at + length);
    return length;
}

Token token_at(const char *text, int at) {
    bool opens_line = at == 0;
    if (at == 0)
        at = (int)text_bom_size(text);
    for (int gap = gap_length(text + at); gap; gap = gap_length(text + at)) {
        if (text[at] == '\n')
            opens_line = true;
        at += gap;
    }
    return (Token){
        .text = text, .start = at, .end = at + token_length(text + at), .opens_line = opens_line};
}

Token token_next(Token token) {
    return token_at(token.text, token.end);
}

bool token_is(Token token, const char *word) {
    return (size_t)(token.end - token.start) == strlen(word) &&
           text_starts(token.text + token.start, word);
}

bool token_is_name(Token token) {
    return is_letter(token.text[token.start]) && !isdigit((unsigned char)token.text[token.start]);
}

char *token_copy(Token token) {
    return text_slice(token.text + token.start, (size_t)(token.end - token.start));
}

Token token_partner(Token opening) {
    Token token = opening;
    for (int depth = 0; token.start < token.end; token = token_next(token)) {
        char sign = token.text[token.start];
        if (strchr("([{", sign))
            depth++;
        else if (strchr(")]}", sign))
            depth--;
        if (depth <= 0)
            break;
    }
    return token;
}

static char *join(const char *text, int from, int to, const char *space) {
    Buffer joined = {0};
    int last = from;
    EACH_TOKEN (token, text, from, to) {
        if (joined.size && token.start > last)
            buffer_add(&joined, space);
        buffer_append(&joined, text + token.start, (size_t)(token.end - token.start));
        last = token.end;
    }
    return buffer_take(&joined);
}

char *tokens_plain(const char *text, int from, int to) {
    return join(text, from, to, " ");
}

char *tokens_tight(const char *text) {
    return join(text, 0, INT_MAX, "");
}

bool tokens_equal(const char *a, const char *b) {
    char *first = a ? tokens_tight(a) : NULL, *second = b ? tokens_tight(b) : NULL;
    bool equal = text_equal(first, second);
    free(first);
    free(second);
    return equal;
}

void tokens_names(const char *text, Strings *names) {
    bool member = false;
    EACH_TOKEN (token, text, 0, INT_MAX) {
        if (token_is_name(token) && !member)
            strings_adopt(names, token_copy(token));
        member = token_is(token, ".") || token_is(token, "->");
    }
}

char *tokens_operand(const char *text) {
    EACH_TOKEN (token, text, 0, INT_MAX) {
        if (!is_letter(text[token.start]) && !token_is(token, ".") && !token_is(token, "->") &&
            !token_is(token, "::"))
            return text_format("(%s)", text);
    }
    return text_copy(text);
}

bool tokens_cannot_fail(const char *test) {
    Token before = {0};
    EACH_TOKEN (token, test, 0, INT_MAX) {
        bool after_operand =
            before.text && (token_is_name(before) || strchr(")0123456789", test[before.start]));
        bool dereferences = token_is(token, "->") || token_is(token, "[") ||
                            (token_is(token, "*") && !after_operand);
        bool divides = token_is(token, "/") || token_is(token, "%");
        bool calls = token_is(token, "(") && before.text && token_is_name(before);
        if (dereferences || divides || calls)
            return false;
        before = token;
    }
    return true;
}
