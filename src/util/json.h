// Reads JSON that a person may have saved, and that may therefore start with a byte order mark.
#pragma once

#include "util/text.h"

#include <jansson.h>

// Returns NULL for invalid JSON, with a usage error that names the line. The `flags` are Jansson's.
json_t *json_parse_text(const Buffer *text, size_t flags, Error *error);

// Parses a file of at most `limit` bytes. An error names the file.
json_t *json_read_file(const char *path, size_t limit, size_t flags, Error *error);
