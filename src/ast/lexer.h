// Splits C and C++ into tokens, without expanding any macro.
#pragma once

#include "util/text.h"

typedef struct {
    const char *text;
    int start, end;  // equal at the end of the text
    bool opens_line; // nothing stands before it on its line, which continues no other
} Token;

// Returns the first token at or after `at`. The only punctuators of more than one character are
// `->` and `::`.
Token token_at(const char *text, int at);
Token token_next(Token token);
bool token_is(Token token, const char *word);
bool token_is_name(Token token);
char *token_copy(Token token);
// Returns the bracket that closes `opening`, or the end of the text.
Token token_partner(Token opening);

// NOLINTBEGIN(bugprone-macro-parentheses)
#define EACH_TOKEN(name, source, from, to)                                                         \
    for (Token name = token_at(source, from); name.start < name.end && name.start < (to);          \
         name = token_next(name))
// NOLINTEND(bugprone-macro-parentheses)

// Returns a range of text without comments and line continuations. Tokens that were apart are
// separated by one space.
char *tokens_plain(const char *text, int from, int to);
// Returns the tokens of a text with nothing between them.
char *tokens_tight(const char *text);
// Whether two texts have the same tokens; NULL equals only itself.
bool tokens_equal(const char *a, const char *b);
// Adds the identifiers in a text, except the names of members.
void tokens_names(const char *text, Strings *names);
// Returns `text` in parentheses, unless it is a name, a number or a member access.
char *tokens_operand(const char *text);
// Whether an expression has no dereference, no division and no call.
bool tokens_cannot_fail(const char *test);
