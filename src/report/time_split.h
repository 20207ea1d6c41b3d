// Shows where the baseline's time goes, in each kind of report.
#pragma once

#include "project/request.h"

#include <jansson.h>

// Adds nothing if the split is not known, or if the goal is not to save time.
void report_time_split(const Request *request, const TimeSplit *split, Buffer *text);

// Returns null if the split is not known.
json_t *report_time_split_json(const Request *request, const TimeSplit *split);

// `result` is as --json prints it.
void report_time_split_html(const json_t *result, Buffer *page);
