// JSON that a person may have saved: it may start with a byte order mark.
#pragma once

#include "util/text.h"

#include <jansson.h>

// NULL, with a usage error that names the line, if it is no JSON. The `flags` are Jansson's.
json_t *json_parse_text(const Buffer *text, size_t flags, Error *error);

// The same for a file of at most `limit` bytes, which the error names.
json_t *json_read_file(const char *path, size_t limit, size_t flags, Error *error);
