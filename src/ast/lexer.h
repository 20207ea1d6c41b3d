// C and C++ as words and signs, before any macro is expanded.
#pragma once

#include "util/text.h"

typedef struct {
    const char *text;
    int start, end;  // equal at the end of the text
    bool opens_line; // nothing stands before it on its line, which continues no other
} Token;

// The first token at or after `at`. Of the signs, only `->` and `::` are longer than one character.
Token token_at(const char *text, int at);
Token token_next(Token token);
bool token_is(Token token, const char *word);
bool token_is_name(Token token);
char *token_copy(Token token);
// The bracket that closes this one, or the end of the text.
Token token_partner(Token opening);

// NOLINTBEGIN(bugprone-macro-parentheses)
#define EACH_TOKEN(name, source, from, to)                                                         \
    for (Token name = token_at(source, from); name.start < name.end && name.start < (to);          \
         name = token_next(name))
// NOLINTEND(bugprone-macro-parentheses)

// A stretch without comments and continuations, with one space where there was any.
char *tokens_plain(const char *text, int from, int to);
// With none at all.
char *tokens_tight(const char *text);
// Whether two texts have the same tokens; NULL equals only itself.
bool tokens_equal(const char *a, const char *b);
// Adds the names in a text that are not those of members.
void tokens_names(const char *text, Strings *names);
// `text`, in brackets unless it is a name, a number or a member.
char *tokens_operand(const char *text);
// Whether an expression follows no pointer, divides by nothing, and calls nothing.
bool tokens_cannot_fail(const char *test);
