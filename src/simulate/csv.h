// CSV as spreadsheets and scripts save it: any line ending, a byte-order mark, quoted fields, and
// commas, semicolons or tabs, whichever the line of names has most of.
#pragma once

#include "util/error.h"
#include "util/text.h"

// The fields have no spaces around them, and may be overwritten.
typedef bool TakeRecord(void *context, const Strings *fields, Error *error);

// Hands over each record that is not blank, of up to 1,024 fields. The first is the line that has
// `name` in it, in any letter case, so that a title or comments may stand above. An error names the
// line.
bool csv_read(const Buffer *text, const char *name, TakeRecord *take, void *context, Error *error);
