#include "measure/figure.h"

#include "util/memory.h"
#include "util/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

// The micro sign, and the Greek letter that looks the same.
#define MICRO "\xC2\xB5"
#define MU "\xCE\xBC"

typedef struct {
    const char *name;
    double scale;
} Scale;

static const Scale prefixes[] = {{"Ki", 0x1p10}, {"Mi", 0x1p20},  {"Gi", 0x1p30},  {"Ti", 0x1p40},
                                 {"nano", 1e-9}, {"micro", 1e-6}, {"milli", 1e-3}, {"kilo", 1e3},
                                 {"mega", 1e6},  {"giga", 1e9},   {"p", 1e-12},    {"n", 1e-9},
                                 {"u", 1e-6},    {MICRO, 1e-6},   {MU, 1e-6},      {"m", 1e-3},
                                 {"k", 1e3},     {"K", 1e3},      {"M", 1e6},      {"G", 1e9},
                                 {"T", 1e12}};

static const Scale times[] = {{"s", 1},        {"sec", 1},  {"secs", 1},  {"second", 1},
                              {"seconds", 1},  {"min", 60}, {"mins", 60}, {"minute", 60},
                              {"minutes", 60}, {"h", 3600}, {"hr", 3600}, {"hour", 3600},
                              {"hours", 3600}};

// What else a prefix may stand before. A large one may also stand before any word of a rate.
static const char *const *const base_units =
    LIST("", "B", "b", "bit", "bits", "byte", "bytes", "bps", "Hz", "J", "W", "flop", "flops", "op",
         "ops", "IOPS", "IPS", "fps", "qps", "rps", "tps", "nps", "pps", "cycles");

const char *figure_find(const char *text) {
    const char *at = text;
    while (*at && !isdigit((unsigned char)at[*at == '.']))
        for (bool word = isalpha((unsigned char)*at++); word && isalnum((unsigned char)*at);)
            at++;
    return at;
}

static size_t word_length(const char *text) {
    size_t length = text_starts(text, MICRO) || text_starts(text, MU) ? strlen(MU) : 0;
    while (isalpha((unsigned char)text[length]))
        length++;
    return length;
}

// 0 if the word is no unit of time.
static double seconds_in(const char *word) {
    for (int i = 0; i < COUNT(times); i++) {
        if (strcasecmp(word, times[i].name) == 0)
            return times[i].scale;
        for (int k = 0; times[i].scale == 1 && k < COUNT(prefixes); k++)
            if (prefixes[k].scale < 1 && text_starts(word, prefixes[k].name) &&
                text_equal(word + strlen(prefixes[k].name), times[i].name))
                return prefixes[k].scale;
    }
    return 0;
}

// 0 if the word is no unit.
static double scale_of(const char *word, bool of_rate) {
    for (int i = 0; i < COUNT(prefixes); i++) {
        if (!text_starts(word, prefixes[i].name))
            continue;
        const char *base = word + strlen(prefixes[i].name);
        if (text_index(base, base_units) >= 0 || (of_rate && prefixes[i].scale > 1))
            return prefixes[i].scale;
    }
    return of_rate || (*word && text_index(word, base_units) >= 0) ? 1 : 0;
}

// A bare m is a minute, and in m/s a thousandth.
static void read_unit(Figure *figure) {
    const char *start = figure->end + strspn(figure->end, " \t"), *end = start + word_length(start);
    bool of_rate = *end == '/';
    char *word = text_slice(start, (size_t)(end - start));
    char *per = of_rate ? text_slice(end + 1, word_length(end + 1)) : text_copy("");
    double seconds = text_equal(word, "m") && !of_rate ? 60 : seconds_in(word);
    double scale = seconds > 0 ? seconds : scale_of(word, of_rate && seconds_in(per) > 0);
    if (scale > 0) {
        figure->scale = seconds_in(per) > 0 ? scale / seconds_in(per) : scale;
        figure->is_time = seconds > 0;
        figure->is_label = false;
        figure->end = end + of_rate + strlen(per);
    } else if (*word && strchr("kKMGT", *word)) {
        figure->unknown_prefix = *word;
    }
    free(per);
    free(word);
}

// A comma parts thousands. It is a decimal mark only after a 0, or if a unit follows its digits.
static const char *add_comma(const char *comma, Buffer *digits) {
    size_t following = strspn(comma + 1, DIGITS);
    Figure rest = {.end = comma + 1 + following};
    read_unit(&rest);
    if (!following || strchr(buffer_text(digits), '.'))
        return comma;
    if (following == 3 && !text_equal(buffer_text(digits), "0"))
        return comma + 1;
    if (following != 3 && rest.scale == 0)
        return comma;
    buffer_add(digits, ".");
    return comma + 1;
}

static Figure read_number(const char *text, const char *limit) {
    Buffer digits = {0};
    const char *at = text;
    while (at < limit && strchr(DIGITS ".,", *at)) {
        const char *next = *at == ',' ? add_comma(at, &digits) : at + 1;
        if (next == at || (*at == '.' && !isdigit((unsigned char)at[1])))
            break;
        if (*at != ',')
            buffer_append(&digits, at, 1);
        at = next;
    }
    bool has_exponent = at < limit && tolower((unsigned char)*at) == 'e';
    size_t lead = has_exponent && (at[1] == '-' || at[1] == '+') ? 2 : 1;
    if (has_exponent && isdigit((unsigned char)at[lead])) {
        size_t length = lead + strspn(at + lead, DIGITS);
        buffer_append(&digits, at, length);
        at += length;
    }
    Figure figure = {.number = strtod(buffer_text(&digits), NULL),
                     .scale = 1,
                     .is_label = strspn(buffer_text(&digits), DIGITS) == digits.size,
                     .end = at};
    const char *comma = memchr(text, ',', (size_t)(at - text));
    if (comma && !memchr(text, '.', (size_t)(at - text)))
        figure.comma = strchr(buffer_text(&digits), '.') ? COMMA_DECIMAL : COMMA_THOUSANDS;
    buffer_release(&digits);
    return figure;
}

// As in 1:02.50, the form of GNU time.
static void read_clock(Figure *figure, const char *limit) {
    while (figure->end + 1 < limit && *figure->end == ':' && strspn(figure->end + 1, DIGITS) == 2) {
        Figure part = read_number(figure->end + 1, limit);
        *figure = (Figure){.number = 60 * figure->number + part.number,
                           .scale = 1,
                           .is_time = true,
                           .end = part.end};
    }
}

// As in 1m2.5s or 1 min 3 s. The sum is in the last unit.
static void read_smaller_units(Figure *figure) {
    while (figure->is_time && figure->scale > 1) {
        const char *next = figure->end + (*figure->end == ' ');
        Figure part = read_number(next, next + strlen(next));
        read_unit(&part);
        if (!isdigit((unsigned char)*next) || !part.is_time || part.scale >= figure->scale)
            return;
        part.number += figure->number * figure->scale / part.scale;
        *figure = part;
    }
}

Figure figure_read(const char *text, const char *limit) {
    Figure figure = read_number(text, limit);
    read_clock(&figure, limit);
    if (!figure.is_time)
        read_unit(&figure);
    read_smaller_units(&figure);
    return figure;
}
