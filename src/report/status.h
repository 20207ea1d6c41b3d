// Formats what the latest builds have applied and missed of a recipe.
#pragma once

#include "project/build_status.h"

void report_status(const BuildStatus *status, Buffer *text);
void report_status_json(const BuildStatus *status, Buffer *text);
