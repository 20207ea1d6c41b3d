// Reports a result's peak memory, and its gain without the memory decisions, in JSON and HTML.
#pragma once

#include "project/request.h"

#include <jansson.h>

// Returns the keys of a result's object.
json_t *report_memory_json(const Request *request, const Result *result);

// Adds what such an object says of memory to a page.
void section_add_memory(const json_t *result, Buffer *page);
