// What the reports share: a user's text and a measured number, as JSON, CSV or words need them.
#pragma once

#include "measure/written.h"
#include "search/search.h"

#include <jansson.h>

// Prints the object, and releases it.
void cells_print(json_t *object, int digits, Buffer *text);

// A command or a path may be any bytes, and JSON holds only UTF-8.
json_t *cells_string(const char *text);

// Null unless it is above 0.
json_t *cells_figure(double value);

json_t *cells_strings(const Strings *list);

// The keys that say what was compared.
json_t *cells_compared(const Compared *compared);

// The keys that count candidates.
json_t *cells_tally(const Tally *tally);
json_t *cells_milestones(const Milestones *milestones);

// `inverted` for a metric whose cost is 1 over its value.
json_t *cells_rounds(const Rounds *rounds, bool inverted);

// One field, which no spreadsheet takes for a formula.
void cells_add_csv(Buffer *table, const char *text);

void cells_add_bytes(Buffer *text, long long bytes);
const char *cells_plural(long count);
