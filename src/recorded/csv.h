// CSV as spreadsheets and scripts save it: any line ending, a byte-order mark, quoted fields, and
// commas, semicolons or tabs, whichever the first line has most of.
#pragma once

#include "base/error.h"
#include "base/text.h"

// The fields have no spaces around them, and may be overwritten.
typedef bool TakeRecord(void *context, const Strings *fields, Error *error);

// Hands over each record that is not blank. An error names the line.
bool csv_read(const Buffer *text, TakeRecord *take, void *context, Error *error);
