#include "measure/metric.h"

#include "measure/figure.h"
#include "util/hash.h"
#include "util/memory.h"
#include "util/text.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_LINE = 1 << 16 };

bool metric_init(Metric *metric, const char *text, bool higher, Error *error) {
    metric->pattern = regex_new(text, error);
    metric->text = metric->pattern ? text : NULL;
    metric->higher = higher;
    return metric->pattern != NULL;
}

void metric_release(Metric *metric) {
    regex_free(metric->pattern);
    *metric = (Metric){0};
}

// The name of the benchmark on one line. Its labels are the whole numbers in it, and a remark in
// brackets.
typedef struct {
    Hash words, labels;
} LineName;

// A number such as that in BM_copy/4k tells one benchmark from another.
static bool is_parameter(const char *start, const char *number) {
    if (number - start < 2 || !strchr("/_<", number[-1]))
        return false;
    return isalpha((unsigned char)number[-2]) || !memchr(start, ' ', (size_t)(number - start));
}

static void add_to_name(const char *start, const char *end, LineName *name) {
    const char *at = start;
    while (at < end) {
        const char *number = figure_find(at);
        for (; at < number && at < end; at++)
            if (isalnum((unsigned char)*at) || !isascii(*at))
                name->words = hash_bytes(name->words, at, 1);
        if (at == end)
            break;
        PrintedFigure figure = figure_read(at, end);
        if (is_parameter(start, at))
            name->words = hash_bytes(name->words, at, (size_t)(figure.end - at));
        else if (figure.is_label)
            name->labels = hash_bytes(name->labels, &figure.number, sizeof figure.number);
        at = figure.end;
    }
}

// The matching lines so far, with the latest figure for each name.
typedef struct {
    PrintedFigure *figures;
    Index by_name, by_words;
    MetricReading reading;
} MetricLines;

static bool has_minus_sign(const char *line, const char *number) {
    if (number == line || number[-1] != '-')
        return false;
    return number - 1 == line || strchr(" =:", number[-2]);
}

// The line's figure lies between `number` and `after`.
static LineName name_of_line(const char *line, const char *number, const char *after) {
    LineName name = {0};
    add_to_name(line, number, &name);
    // Some benchmarks print the name after the figure.
    if (!name.words)
        add_to_name(after, line + strlen(line), &name);
    const char *remark = after + strspn(after, " \t");
    if (*remark && strchr("([", *remark) && isalpha((unsigned char)remark[1]))
        name.labels = hash_bytes(name.labels, remark, strcspn(remark, ")]:=.0123456789"));
    return name;
}

static void take_line(const char *line, RegexMatch found, MetricLines *lines) {
    const char *limit = found.is_group ? line + found.end : line + strlen(line);
    const char *number = figure_find(line + found.start);
    if (number >= limit)
        return;
    PrintedFigure figure = figure_read(number, limit);
    if (has_minus_sign(line, number))
        figure.number = -figure.number;
    LineName name = name_of_line(line, number, figure.end);
    MetricReading *reading = &lines->reading;
    reading->lines++;
    if (index_get(&lines->by_words, name.words) < 0) {
        index_put(&lines->by_words, name.words, reading->kinds);
        reading->kinds++;
        reading->times += figure.is_time;
        reading->unknown_prefixes += hash_number(0, (uint64_t)figure.unknown_prefix);
    }
    Hash key = hash_number(name.words, name.labels);
    int index = index_get(&lines->by_name, key);
    if (index >= 0 && lines->figures) {
        lines->figures[index] = figure;
        return;
    }
    index_put(&lines->by_name, key, reading->names);
    *APPEND(lines->figures, reading->names) = figure;
}

static void take_means(const PrintedFigure *figures, MetricReading *reading) {
    double number = 1, scale = 1;
    for (int i = 0; i < reading->names; i++) {
        reading->commas |= figures[i].comma;
        number *= figures[i].number > 0 ? pow(figures[i].number, 1.0 / reading->names) : 0;
        scale *= pow(figures[i].scale, 1.0 / reading->names);
    }
    reading->scale = scale;
    reading->value = reading->names && isnormal(number * scale) ? number * scale : 0;
}

MetricReading metric_read(const Metric *metric, Mapping printed) {
    MetricLines lines = {0};
    size_t at = 0;
    while (at < printed.size) {
        const char *end = memchr(printed.data + at, '\n', printed.size - at);
        size_t length = end ? (size_t)(end - printed.data) - at : printed.size - at;
        char *line = text_slice(printed.data + at, length < LONGEST_LINE ? length : LONGEST_LINE);
        RegexMatch found;
        if (text_ends(line, "\r"))
            line[strlen(line) - 1] = '\0';
        if (regex_find(metric->pattern, (Mapping){line, strlen(line)}, &found))
            take_line(line, found, &lines);
        free(line);
        at += length + 1;
    }
    take_means(lines.figures, &lines.reading);
    index_release(&lines.by_name);
    index_release(&lines.by_words);
    free(lines.figures);
    return lines.reading;
}

bool metric_is_comparable(const MetricReading *a, const MetricReading *b) {
    return a->kinds == b->kinds && a->times == b->times &&
           a->unknown_prefixes == b->unknown_prefixes &&
           (a->commas | b->commas) != (COMMA_DECIMAL | COMMA_THOUSANDS);
}

double metric_cost(const Metric *metric, const MetricReading *reading,
                   const MetricReading *reference) {
    if (reading->value == 0)
        return 0;
    return metric->higher ? reference->scale / reading->value : reading->value / reference->scale;
}
