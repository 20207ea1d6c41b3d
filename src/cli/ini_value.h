// Reads the value of a key in honecc.ini, dropping the quotes around it and the comment after it.
#pragma once

#include "util/error.h"

typedef enum {
    VALUE_NONE,  // yes or no
    VALUE_WORD,  // a number or a name
    VALUE_TEXT,  // a path or a pattern
    VALUE_WORDS, // arguments, as a shell reads them
    VALUE_SHELL, // a command
} ValueKind;

// Returns the value, which the caller frees. Returns NULL if a # or ; is ambiguous: it may start a
// comment, or belong to the value.
char *ini_value_read(const char *value, ValueKind kind, bool is_pattern, Error *error);
