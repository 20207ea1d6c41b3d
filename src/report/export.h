// The result of an export, as text and as JSON.
#pragma once

#include "export/export.h"

void report_export(const Request *request, const Export *export, const char *folder, Buffer *text);
void report_export_json(const Request *request, const Export *export, Buffer *text);
