// The kinds of cost, and a user's limit on one of them: `flash<=64K`, `time<=+3%`.
#pragma once

#include "util/error.h"

enum { MOST_LIMITS = 8 };

#define MEBIBYTE 1048576.0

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
    COST_KIND_MEMORY,
    COST_KIND_COUNT,
} CostKind;

extern const char *const cost_kind_names[COST_KIND_COUNT + 1];

bool cost_kind_is_bytes(CostKind cost_kind);
bool cost_kind_is_compile_time(CostKind cost_kind);
bool cost_kind_is_memory(CostKind cost_kind);
bool cost_kind_needs_runs(CostKind cost_kind);

// Whether a slower program has more of this cost.
bool cost_kind_follows_speed(CostKind cost_kind);

typedef struct {
    const char *text;
    CostKind cost_kind;
    bool relative; // `most` is a multiple of the baseline's cost
    bool floor;    // a lower limit on a metric, whose cost is 1 over its value
    double most;   // as a cost: in bytes, seconds or joules, unless it is relative
} Limit;

// The limit points into `text`.
bool limit_parse(const char *text, Limit *limit, Error *error);

// Converts a cost to the unit in which the limit was written.
double limit_value(const Limit *limit, double cost);

// Returns that value as text for people. The caller frees it.
char *limit_describe(const Limit *limit, double cost);
