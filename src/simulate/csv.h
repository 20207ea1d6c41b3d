// Parses CSV as spreadsheets and scripts save it: with any line ending, quoted fields, and commas,
// semicolons or tabs, whichever the header has most of.
#pragma once

#include "util/error.h"
#include "util/text.h"

// The fields have no spaces around them, and may be overwritten.
typedef bool TakeRecord(void *context, const Strings *fields, Error *error);

// Calls `take` for each record that is not blank, with up to 1,024 fields. The first record is the
// line that contains `name` in any letter case, so that a title or comments may stand above it. An
// error names the line.
bool csv_read(const char *text, const char *name, TakeRecord *take, void *context, Error *error);
