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
} UnitScale;

static const UnitScale prefixes[] = {
    {"Ki", 0x1p10},  {"Mi", 0x1p20},  {"Gi", 0x1p30}, {"Ti", 0x1p40}, {"nano", 1e-9},
    {"micro", 1e-6}, {"milli", 1e-3}, {"kilo", 1e3},  {"mega", 1e6},  {"giga", 1e9},
    {"p", 1e-12},    {"n", 1e-9},     {"u", 1e-6},    {MICRO, 1e-6},  {MU, 1e-6},
    {"m", 1e-3},     {"k", 1e3},      {"K", 1e3},     {"M", 1e6},     {"G", 1e9},
    {"T", 1e12}};

static const UnitScale times[] = {{"s", 1},        {"sec", 1},  {"secs", 1},  {"second", 1},
                                  {"seconds", 1},  {"min", 60}, {"mins", 60}, {"minute", 60},
                                  {"minutes", 60}, {"h", 3600}, {"hr", 3600}, {"hour", 3600},
                                  {"hours", 3600}};

// A prefix may stand before these units as well as before times. A prefix above 1 may also stand
// before any word of a rate.
static const char *const *const base_units =
    LIST("", "B", "b", "bit", "bits", "byte", "bytes", "bps", "Hz", "J", "W", "flop", "flops", "op",
         "ops", "IOPS", "IPS", "fps", "qps", "rps", "tps", "nps", "pps", "cycles");

static bool starts_number(const char *text) {
    return isdigit((unsigned char)text[0]) || (text[0] == '.' && isdigit((unsigned char)text[1]));
}

const char *figure_find(const char *text) {
    const char *at = text;
    while (*at && !starts_number(at)) {
        bool in_word = isalpha((unsigned char)*at);
        at++;
        while (in_word && isalnum((unsigned char)*at))
            at++;
    }
    return at;
}

static size_t word_length(const char *text) {
    size_t length = text_starts(text, MICRO) || text_starts(text, MU) ? strlen(MU) : 0;
    while (isalpha((unsigned char)text[length]))
        length++;
    return length;
}

// Returns 0 if the word is not a unit of time.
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

// Returns 0 if the word is not a unit.
static double scale_of(const char *word, bool of_rate) {
    for (int i = 0; i < COUNT(prefixes); i++) {
        if (!text_starts(word, prefixes[i].name))
            continue;
        const char *base = word + strlen(prefixes[i].name);
        if (text_index(base, base_units) >= 0 || (of_rate && prefixes[i].scale > 1))
            return prefixes[i].scale;
    }
    bool is_base_unit = *word && text_index(word, base_units) >= 0;
    return of_rate || is_base_unit ? 1 : 0;
}

// A bare m is a minute, and in m/s a thousandth.
static void read_unit(PrintedFigure *figure) {
    const char *start = figure->end + strspn(figure->end, " \t");
    const char *end = start + word_length(start);
    bool of_rate = *end == '/';
    char *word = text_slice(start, (size_t)(end - start));
    char *per = of_rate ? text_slice(end + 1, word_length(end + 1)) : text_copy("");
    double seconds = text_equal(word, "m") && !of_rate ? 60 : seconds_in(word);
    double scale = seconds > 0 ? seconds : scale_of(word, of_rate && seconds_in(per) > 0);
    if (scale > 0) {
        figure->scale = seconds_in(per) > 0 ? scale / seconds_in(per) : scale;
        figure->is_time = seconds > 0;
        figure->is_label = false;
        figure->end = of_rate ? end + 1 + strlen(per) : end;
    } else if (*word && strchr("kKMGT", *word)) {
        figure->unknown_prefix = *word;
    }
    free(per);
    free(word);
}

// A comma separates thousands. It is a decimal mark only after a 0, or if a unit follows its
// digits. Returns where the number goes on, or `comma` if the number ends there.
static const char *add_comma(const char *comma, Buffer *digits) {
    size_t following = strspn(comma + 1, DIGITS);
    PrintedFigure rest = {.end = comma + 1 + following};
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

// Returns 0 if `text` does not start with an exponent, such as e-3.
static size_t exponent_length(const char *text) {
    if (tolower((unsigned char)*text) != 'e')
        return 0;
    size_t lead = text[1] == '-' || text[1] == '+' ? 2 : 1;
    size_t digits = strspn(text + lead, DIGITS);
    return digits ? lead + digits : 0;
}

static PrintedFigure read_number(const char *text, const char *limit) {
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
    size_t exponent = at < limit ? exponent_length(at) : 0;
    if (exponent)
        buffer_append(&digits, at, exponent);
    at += exponent;
    PrintedFigure figure = {.number = strtod(buffer_text(&digits), NULL),
                            .scale = 1,
                            .is_label = strspn(buffer_text(&digits), DIGITS) == digits.size,
                            .end = at};
    const char *comma = memchr(text, ',', (size_t)(at - text));
    if (comma && !memchr(text, '.', (size_t)(at - text)))
        figure.comma = strchr(buffer_text(&digits), '.') ? COMMA_DECIMAL : COMMA_THOUSANDS;
    buffer_release(&digits);
    return figure;
}

// Reads the rest of a time such as 1:02.50, the form of GNU time.
static void read_clock(PrintedFigure *figure, const char *limit) {
    while (figure->end + 1 < limit && *figure->end == ':' && strspn(figure->end + 1, DIGITS) == 2) {
        PrintedFigure part = read_number(figure->end + 1, limit);
        *figure = (PrintedFigure){.number = 60 * figure->number + part.number,
                                  .scale = 1,
                                  .is_time = true,
                                  .end = part.end};
    }
}

// Reads the rest of a time such as 1m2.5s or 1 min 3 s. The sum is in the last unit.
static void read_smaller_units(PrintedFigure *figure) {
    while (figure->is_time && figure->scale > 1) {
        const char *next = *figure->end == ' ' ? figure->end + 1 : figure->end;
        PrintedFigure part = read_number(next, next + strlen(next));
        read_unit(&part);
        if (!isdigit((unsigned char)*next) || !part.is_time || part.scale >= figure->scale)
            return;
        part.number += figure->number * figure->scale / part.scale;
        *figure = part;
    }
}

PrintedFigure figure_read(const char *text, const char *limit) {
    PrintedFigure figure = read_number(text, limit);
    read_clock(&figure, limit);
    if (!figure.is_time)
        read_unit(&figure);
    read_smaller_units(&figure);
    return figure;
}
