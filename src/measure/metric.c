#include "measure/metric.h"

#include "measure/likeness.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_LINE = 1 << 16 };

bool metric_init(Metric *metric, const char *text, bool higher, Error *error) {
    bool compiled = likeness_compile(text, &metric->pattern, error);
    metric->text = compiled ? text : NULL;
    metric->higher = higher;
    return compiled;
}

void metric_release(Metric *metric) {
    if (metric->text)
        regfree(&metric->pattern);
    *metric = (Metric){0};
}

// Digits within a word, as in "p99", are no number. Commas may part thousands.
static double first_number(const char *text) {
    const char *at = text;
    while (*at && !isdigit((unsigned char)at[*at == '.']))
        for (bool word = isalpha((unsigned char)*at++); word && isalnum((unsigned char)*at);)
            at++;
    double sign = at > text && at[-1] == '-' && (at - 1 == text || at[-2] == ' ') ? -1 : 1;
    Buffer digits = {0};
    for (; *at && strchr("0123456789.,eE+-", *at); at++)
        if (*at != ',' || strspn(at + 1, "0123456789") != 3)
            buffer_append(&digits, at, 1);
    double number = sign * strtod(buffer_text(&digits), NULL);
    buffer_release(&digits);
    return number;
}

double metric_cost(const Metric *metric, Mapping printed) {
    double value = 0;
    for (size_t at = 0, length; at < printed.size; at += length + 1) {
        const char *end = memchr(printed.data + at, '\n', printed.size - at);
        length = end ? (size_t)(end - printed.data) - at : printed.size - at;
        char *line = text_slice(printed.data + at, length < LONGEST_LINE ? length : LONGEST_LINE);
        regmatch_t found[2];
        if (text_ends(line, "\r"))
            line[strlen(line) - 1] = '\0';
        if (regexec(&metric->pattern, line, 2, found, 0) == 0) {
            if (found[1].rm_so >= 0)
                line[found[1].rm_eo] = '\0';
            value = first_number(line + found[found[1].rm_so >= 0].rm_so);
        }
        free(line);
    }
    return !(value > 0 && isfinite(value)) ? 0 : metric->higher ? 1 / value : value;
}
