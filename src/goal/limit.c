#include "goal/limit.h"

#include "util/memory.h"
#include "util/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

const char *const cost_kind_names[] = {"size",   "flash",      "ram",    "compile-time", "time",
                                       "energy", "worst-case", "metric", "memory",       NULL};

static const char *const base_units[] = {"bytes", "bytes", "bytes", "s",    "s",
                                         "J",     "s",     "",      "bytes"};

static const struct {
    const char *base, *names;
    double factor;
} units[] = {
    {"bytes", " b bytes ", 1},
    {"bytes", " k kb kib ", 1 << 10},
    {"bytes", " m mb mib ", 1 << 20},
    {"bytes", " g gb gib ", 1 << 30},
    {"s", " us µs ", 1e-6},
    {"s", " ms ", 1e-3},
    {"s", " s sec ", 1},
    {"s", " m min ", 60},
    {"J", " j ", 1},
    {"J", " mj ", 1e-3},
    {"J", " kj ", 1e3},
};

bool cost_kind_is_bytes(CostKind cost_kind) {
    return cost_kind <= COST_KIND_RAM;
}

bool cost_kind_is_compile_time(CostKind cost_kind) {
    return cost_kind == COST_KIND_COMPILE_TIME;
}

bool cost_kind_follows_speed(CostKind cost_kind) {
    return cost_kind_needs_runs(cost_kind) && !cost_kind_is_memory(cost_kind);
}

bool cost_kind_is_memory(CostKind cost_kind) {
    return cost_kind == COST_KIND_MEMORY;
}

bool cost_kind_needs_runs(CostKind cost_kind) {
    return cost_kind >= COST_KIND_TIME;
}

// Returns 0 if this kind of cost has no such unit. A time must have one.
static double factor_of(CostKind cost_kind, const char *unit) {
    char *word = text_format(" %s ", unit);
    double factor = !*unit && !text_equal(base_units[cost_kind], "s");
    for (int i = 0; i < COUNT(units); i++)
        if (text_equal(units[i].base, base_units[cost_kind]) && strcasestr(units[i].names, word))
            factor = units[i].factor;
    free(word);
    return factor;
}

static bool read_amount(const char *text, Limit *limit) {
    char *unit;
    double number = strtod(text, &unit);
    bool has_sign = *text == '+' || *text == '-', percent = text_equal(unit, "%");
    limit->relative = percent || strcasecmp(unit, "x") == 0;
    if (percent)
        number = has_sign + number / 100;
    else if (!limit->relative)
        number *= factor_of(limit->cost_kind, unit);
    limit->most = limit->floor ? 1 / number : number;
    return number > 0 && isfinite(number);
}

static bool read_limit(const char *text, Limit *limit) {
    size_t length = strcspn(text, "<>");
    char *name = text_slice(text, length);
    int cost_kind = text_index(name, cost_kind_names);
    free(name);
    limit->cost_kind = (CostKind)cost_kind;
    limit->floor = text[length] == '>';
    return cost_kind >= 0 && text[length] && (!limit->floor || cost_kind == COST_KIND_METRIC) &&
           read_amount(text + length + 1 + (text[length + 1] == '='), limit);
}

bool limit_parse(const char *text, Limit *limit, Error *error) {
    Strings words = {0};
    strings_split(&words, text, " \t");
    char *joined = strings_join(&words, "");
    *limit = (Limit){text};
    bool read = read_limit(joined, limit);
    bool ambiguous = read && text_ends(joined, "%") && !strpbrk(strpbrk(joined, "<>"), "+-") &&
                     limit_value(limit, limit->most) <= 0.25;
    free(joined);
    strings_release(&words);
    if (ambiguous) {
        error_set(error, ERROR_USAGE, "--limit '%.100s' asks for a small part of today's figure",
                  text);
        return error_note(error,
                          "For at most 3%% more than today, write +3%%; for a tenth of it, 0.1x.");
    }
    if (read)
        return true;
    error_set(error, ERROR_USAGE,
              "--limit is '%.100s', but must be like 'size<=64K', 'time<=+3%%' or "
              "'worst-case<=20ms', in quotes",
              text);
    return error_note(
        error,
        "It can limit size, flash, ram, compile-time, time, energy, worst-case, memory or metric.");
}

double limit_value(const Limit *limit, double cost) {
    return limit->floor ? 1 / cost : cost;
}

char *limit_describe(const Limit *limit, double cost) {
    double value = limit_value(limit, cost);
    if (limit->relative)
        return text_format("%+.1f%%", 100 * (value - 1));
    if (cost_kind_is_memory(limit->cost_kind))
        return text_format("%.1f MiB", value / MEBIBYTE);
    return text_format("%.*g%s%s", cost_kind_is_bytes(limit->cost_kind) ? 15 : 4, value,
                       *base_units[limit->cost_kind] ? " " : "", base_units[limit->cost_kind]);
}
