// Formats the values that several reports share, for JSON, CSV or text.
#pragma once

#include "search/search.h"
#include "workload/written_files.h"

#include <jansson.h>

// Prints the object, and releases it.
void format_print(json_t *object, int digits, Buffer *text);

// A command or a path may be any bytes, and JSON holds only UTF-8. In a text that is not valid
// UTF-8, every byte outside ASCII becomes `?`.
json_t *format_string(const char *text);

// Returns null unless the value is above 0.
json_t *format_figure(double value);

json_t *format_strings(const Strings *list);

// Returns the keys that say what was compared.
json_t *format_compared(const Compared *compared);

// Returns the keys that count candidates.
json_t *format_search_stats(const SearchStats *stats);
json_t *format_improvements(const Improvements *improvements);

// `inverted` is set for a metric whose cost is 1 over its value.
json_t *format_rounds(const Rounds *rounds, bool inverted);

// Adds one field, quoted so that no spreadsheet takes it for a formula.
void format_add_csv(Buffer *table, const char *text);

void format_add_bytes(Buffer *text, long long bytes);
const char *format_plural(long count);

// Adds `mangled` to `text` with its C++ names demangled, and releases it.
void format_add_demangled(Buffer *text, Buffer *mangled);
