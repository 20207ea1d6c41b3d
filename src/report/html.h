// Writes HTML from JSON. Markup comes only from formats, and every string that is filled in is
// escaped, so that no name of the user's can become markup. A missing key reads as "" or 0.
#pragma once

#include "util/text.h"

#include <jansson.h>

// Like printf, but knows only %%, %s, %.Nf and %.Ng, where N is one digit.
PRINTF_LIKE(2) void html_add(Buffer *page, const char *format, ...);

const char *text_at(const json_t *object, const char *key); // a NULL key reads `object` itself
double number_at(const json_t *object, const char *key);
bool is_true_at(const json_t *object, const char *key);
size_t count_at(const json_t *object, const char *key); // the length of a list

// Loops over the list under `key`. The index is ITEM_index.
#define EACH_AT(item, object, key)                                                                 \
    for (const json_t *(item) = NULL, *item##_list = json_object_get(object, key); item##_list;    \
         item##_list = NULL)                                                                       \
        for (size_t item##_index = 0; ((item) = json_array_get(item##_list, item##_index));        \
             item##_index++)

// Opens a table. The column names are separated by `|`, and one that starts with `>` holds numbers.
void html_table(Buffer *page, const char *columns);
void html_end_table(Buffer *page);

// These add one cell each.
void html_bar(Buffer *page, double share, const char *label);
void html_bytes(Buffer *page, double bytes);

// Adds the texts under `key` as a list with a heading, or nothing if there are none.
void html_list(Buffer *page, const char *heading, const json_t *object, const char *key);
void html_diff(Buffer *page, const char *diff);
