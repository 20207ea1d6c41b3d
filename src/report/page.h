// Writes the report as one web page, which has no script and fetches nothing.
#pragma once

#include "util/text.h"

#include <jansson.h>

// `results` are those of saved_result_load, and `recipe` is as `explain --json` prints it, or NULL.
// Adds the name of each section to `sections`.
void page_write(const json_t *results, const json_t *recipe, Buffer *page, Strings *sections);

// Whether these bytes are a page that page_write has made.
bool page_is_ours(const char *bytes, size_t size);
