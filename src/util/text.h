// Strings: single ones, a growing buffer, and lists. Every `char *` result is the caller's to free.
#pragma once

#include "util/error.h"

#include <stdbool.h>
#include <stddef.h>

char *text_copy(const char *text);
char *text_slice(const char *text, size_t length);
PRINTF_LIKE(1) char *text_format(const char *format, ...);

// Two NULLs are equal, and differ from every string.
bool text_equal(const char *a, const char *b);
bool text_starts(const char *text, const char *prefix);
bool text_ends(const char *text, const char *suffix);

// Returns the size of the UTF-8 byte order mark at the start of `text`: 3, or 0 if there is none.
size_t text_bom_size(const char *text);

// Whether `text` fits one of the NULL-terminated `patterns`. A final `*` stands for any ending.
bool text_among(const char *text, const char *const *patterns);

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

// Returns the index of `text` among the NULL-terminated `names`, ignoring case, or -1.
int text_index(const char *text, const char *const *names);

// Returns the edit distance between two short words, for "did you mean".
int text_distance(const char *a, const char *b);

// A growing array of bytes, followed by a NUL that `size` does not count. It starts as {0}.
typedef struct {
    char *data;
    size_t size, capacity;
} Buffer;

void buffer_append(Buffer *buffer, const void *bytes, size_t size);
void buffer_add(Buffer *buffer, const char *text);
PRINTF_LIKE(2) void buffer_format(Buffer *buffer, const char *format, ...);

// Adds a space if the buffer is not empty, then `word` quoted so that a shell reads it as it is.
void buffer_add_word(Buffer *buffer, const char *word);

// Returns the content, or "" if there is none.
const char *buffer_text(const Buffer *buffer);

// Hands the content to the caller and leaves the buffer empty.
char *buffer_take(Buffer *buffer);
void buffer_release(Buffer *buffer);

// A list that owns its strings. `items` ends in NULL, as an argv does. Starts as {0}.
typedef struct {
    char **items;
    int count;
} Strings;

void strings_add(Strings *list, const char *text);
void strings_adopt(Strings *list, char *text); // takes ownership of `text`
void strings_add_all(Strings *list, const Strings *more);
__attribute__((sentinel)) void strings_add_each(Strings *list, ...);

// Adds the non-empty pieces of `text` that lie between any of the `separators`.
void strings_split(Strings *list, const char *text, const char *separators);

// Returns the items, separated by `between`.
char *strings_join(const Strings *list, const char *between);
// Returns the index of `text`, or -1.
int strings_find(const Strings *list, const char *text);

// In `pairs`, names and values alternate. strings_value() returns the first value of `name`, or
// NULL. strings_values() adds all of its values to `texts`.
const char *strings_value(const Strings *pairs, const char *name);
void strings_values(const Strings *pairs, const char *name, Strings *texts);

// Converts a list to and from bytes in which a NUL ends each item.
void strings_pack(const Strings *list, Buffer *bytes);
void strings_unpack(Strings *list, const char *bytes, size_t size);

// Sorts bytewise, and removes duplicates.
void strings_sort(Strings *list);
void strings_release(Strings *list);
