// Reports what the decisions that were not allowed would gain.
#pragma once

#include "project/result.h"

#include <jansson.h>

// Adds one line for each.
void report_not_allowed(const Result *result, Buffer *text);

json_t *report_not_allowed_json(const Result *result);

// Adds those of a result's object to a page.
void section_add_not_allowed(const json_t *result, Buffer *page);
