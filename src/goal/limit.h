// A user's --limit: `flash<=64K`, `time<=+3%`.
#pragma once

#include "util/error.h"

enum { MOST_BOUNDS = 8 };

// What can be lowered or limited. Those up to COST_KIND_RAM are read from the files.
typedef enum {
    COST_KIND_SIZE,
    COST_KIND_FLASH,
    COST_KIND_RAM,
    COST_KIND_COMPILE_TIME,
    COST_KIND_TIME,
    COST_KIND_ENERGY,
    COST_KIND_WORST_CASE,
    COST_KIND_METRIC,
    COST_KIND_COUNT,
} CostKind;

extern const char *const quantity_names[COST_KIND_COUNT + 1];

bool cost_kind_is_bytes(CostKind quantity);
bool cost_kind_is_compile_time(CostKind quantity);
bool cost_kind_needs_runs(CostKind quantity);

typedef struct {
    const char *text;
    CostKind quantity;
    bool relative; // to the baseline's
    bool floor;    // on a metric of which more is better. Its cost is 1 over its value
    double most;   // as a cost: in bytes, seconds or joules, unless it is relative
} Limit;

// The limit points into `text`.
bool limit_parse(const char *text, Limit *limit, Error *error);

// A cost in the limit's own terms, and that for people. The caller frees the text.
double limit_value(const Limit *limit, double cost);
char *limit_describe(const Limit *limit, double cost);
