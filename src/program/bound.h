// A user's --limit: `flash<=64K`, `time<=+3%`.
#pragma once

#include "base/error.h"

enum { MOST_BOUNDS = 8 };

// What can be lowered or limited. Those up to QUANTITY_RAM are read from the files.
typedef enum {
    QUANTITY_SIZE,
    QUANTITY_FLASH,
    QUANTITY_RAM,
    QUANTITY_COMPILE_TIME,
    QUANTITY_TIME,
    QUANTITY_ENERGY,
    QUANTITY_WORST_CASE,
    QUANTITY_METRIC,
    QUANTITY_COUNT,
} Quantity;

extern const char *const quantity_names[QUANTITY_COUNT + 1];

bool quantity_is_bytes(Quantity quantity);
bool quantity_needs_runs(Quantity quantity);

typedef struct {
    const char *text;
    Quantity quantity;
    bool relative; // to the baseline's
    bool floor;    // on a metric of which more is better. Its cost is 1 over its value
    double most;   // as a cost: in bytes, seconds or joules, unless it is relative
} Bound;

// The bound points into `text`.
bool bound_parse(const char *text, Bound *bound, Error *error);

// A cost in the bound's own terms, and that for people. The caller frees the text.
double bound_value(const Bound *bound, double cost);
char *bound_describe(const Bound *bound, double cost);
