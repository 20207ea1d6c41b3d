// What the reports share: a user's text and a measured number, as JSON, CSV or words need them.
#pragma once

#include "search/search.h"
#include "workload/written_files.h"

#include <jansson.h>

// Prints the object, and releases it.
void format_print(json_t *object, int digits, Buffer *text);

// A command or a path may be any bytes, and JSON holds only UTF-8.
json_t *format_string(const char *text);

// Null unless it is above 0.
json_t *format_figure(double value);

json_t *format_strings(const Strings *list);

// The keys that say what was compared.
json_t *format_compared(const Compared *compared);

// The keys that count candidates.
json_t *format_search_stats(const SearchStats *search_stats);
json_t *format_improvements(const Improvements *improvements);

// `inverted` for a metric whose cost is 1 over its value.
json_t *format_rounds(const Rounds *rounds, bool inverted);

// One field, which no spreadsheet takes for a formula.
void format_add_csv(Buffer *table, const char *text);

void format_add_bytes(Buffer *text, long long bytes);
const char *format_plural(long count);
