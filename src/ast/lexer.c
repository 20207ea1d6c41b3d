#include "ast/lexer.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static bool is_letter(char c) {
    return isalnum((unsigned char)c) || c == '_' || c == '$' || (unsigned char)c >= 0x80;
}

static int continuation(const char *at) {
    int spaces = *at == '\\' ? (int)strspn(at + 1, " \t\r") : 0;
    return *at == '\\' && at[1 + spaces] == '\n' ? spaces + 2 : 0;
}

// The length of the space or comment at this place.
static int gap(const char *at) {
    if (text_starts(at, "/*")) {
        const char *close = strstr(at + 2, "*/");
        return close ? (int)(close + 2 - at) : (int)strlen(at);
    }
    if (!text_starts(at, "//"))
        return isspace((unsigned char)*at) ? 1 : continuation(at);
    int length = 0;
    while (at[length] && at[length] != '\n')
        length += continuation(at + length) ? continuation(at + length) : 1;
    return length;
}

static int quoted(const char *at) {
    int length = 1;
    while (at[length] && at[length] != *at && at[length] != '\n')
        length += continuation(at + length) ? continuation(at + length)
                                            : 1 + (at[length] == '\\' && at[length + 1]);
    return length + (at[length] == *at);
}

// R"x( … )x", from its quote; 0 if none starts there.
static int raw(const char *at) {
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

static int extent(const char *at) {
    if (*at == '"' || *at == '\'')
        return quoted(at);
    if (!is_letter(*at))
        return text_starts(at, "->") || text_starts(at, "::") ? 2 : *at != '\0';
    bool number = isdigit((unsigned char)*at);
    int length = 0;
    while (is_letter(at[length]) || (number && at[length] && strchr(".'", at[length])))
        length++;
    return length +
           (length <= 3 && at[length - 1] == 'R' && at[length] == '"' ? raw(at + length) : 0);
}

Token token_at(const char *text, int at) {
    bool opens = at == 0;
    at += opens ? (int)text_mark_size(text) : 0;
    for (int length; (length = gap(text + at)); at += length)
        opens |= text[at] == '\n';
    return (Token){text, at, at + extent(text + at), opens};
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
        depth += (strchr("([{", sign) != NULL) - (strchr(")]}", sign) != NULL);
        if (depth <= 0)
            break;
    }
    return token;
}

static char *join(const char *text, int from, int to, const char *space) {
    Buffer joined = {0};
    int last = from;
    EACH_TOKEN(token, text, from, to) {
        buffer_add(&joined, joined.size && token.start > last ? space : "");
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
    EACH_TOKEN(token, text, 0, INT_MAX) {
        if (token_is_name(token) && !member)
            strings_adopt(names, token_copy(token));
        member = token_is(token, ".") || token_is(token, "->");
    }
}

char *tokens_operand(const char *text) {
    EACH_TOKEN(token, text, 0, INT_MAX)
    if (!is_letter(text[token.start]) && !token_is(token, ".") && !token_is(token, "->") &&
        !token_is(token, "::"))
        return text_format("(%s)", text);
    return text_copy(text);
}

bool tokens_cannot_fail(const char *test) {
    Token before = {0};
    EACH_TOKEN(token, test, 0, INT_MAX) {
        bool after_operand =
            before.text && (token_is_name(before) || strchr(")0123456789", test[before.start]));
        if (token_is(token, "->") || strchr("[/%", test[token.start]) ||
            (token_is(token, "*") && !after_operand) ||
            (token_is(token, "(") && before.text && token_is_name(before)))
            return false;
        before = token;
    }
    return true;
}
