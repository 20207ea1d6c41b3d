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

typedef struct {
    Hash words, labels;
} Name;

static void add_to_name(const char *start, const char *end, Name *name) {
    const char *at = start;
    while (at < end) {
        const char *number = figure_find(at);
        for (; at < number && at < end; at++)
            if (isalnum((unsigned char)*at) || !isascii(*at))
                name->words = hash_bytes(name->words, at, 1);
        if (at == end)
            break;
        Figure figure = figure_read(at, end);
        // As in BM_copy/4k, where it tells one benchmark from another.
        if (at - start > 1 && strchr("/_<", at[-1]) &&
            (isalpha((unsigned char)at[-2]) || !memchr(start, ' ', (size_t)(at - start))))
            name->words = hash_bytes(name->words, at, (size_t)(figure.end - at));
        else if (figure.is_label)
            name->labels = hash_bytes(name->labels, &figure.number, sizeof figure.number);
        at = figure.end;
    }
}

// The lines so far: for each name its latest figure.
typedef struct {
    Figure *figures;
    Index by_name, by_words;
    MetricReading metric_reading;
} Lines;

static void take_line(const char *line, RegexMatch found, Lines *lines) {
    const char *end = line + strlen(line), *limit = found.is_group ? line + found.end : end;
    const char *number = figure_find(line + found.start);
    if (number >= limit)
        return;
    Figure figure = figure_read(number, limit);
    if (number > line && number[-1] == '-' && (number - 1 == line || strchr(" =:", number[-2])))
        figure.number = -figure.number;
    Name name = {0};
    add_to_name(line, number, &name);
    // Some print the name after the figure.
    if (!name.words)
        add_to_name(figure.end, end, &name);
    const char *remark = figure.end + strspn(figure.end, " \t");
    if (*remark && strchr("([", *remark) && isalpha((unsigned char)remark[1]))
        name.labels = hash_bytes(name.labels, remark, strcspn(remark, ")]:=.0123456789"));
    MetricReading *metric_reading = &lines->metric_reading;
    metric_reading->lines++;
    if (index_get(&lines->by_words, name.words) < 0) {
        index_put(&lines->by_words, name.words, metric_reading->kinds++);
        metric_reading->times += figure.is_time;
        metric_reading->unknown_prefixes += hash_number(0, (uint64_t)figure.unknown_prefix);
    }
    Hash key = hash_number(name.words, name.labels);
    int index = index_get(&lines->by_name, key);
    if (index >= 0 && lines->figures) {
        lines->figures[index] = figure;
        return;
    }
    index_put(&lines->by_name, key, metric_reading->names);
    *APPEND(lines->figures, metric_reading->names) = figure;
}

static void take_means(const Figure *figures, MetricReading *metric_reading) {
    double number = 1, scale = 1;
    for (int i = 0; i < metric_reading->names; i++) {
        metric_reading->commas |= figures[i].comma;
        number *= figures[i].number > 0 ? pow(figures[i].number, 1.0 / metric_reading->names) : 0;
        scale *= pow(figures[i].scale, 1.0 / metric_reading->names);
    }
    metric_reading->scale = scale;
    metric_reading->value = metric_reading->names && isnormal(number * scale) ? number * scale : 0;
}

MetricReading metric_read(const Metric *metric, Mapping printed) {
    Lines lines = {0};
    for (size_t at = 0, length; at < printed.size; at += length + 1) {
        const char *end = memchr(printed.data + at, '\n', printed.size - at);
        length = end ? (size_t)(end - printed.data) - at : printed.size - at;
        char *line = text_slice(printed.data + at, length < LONGEST_LINE ? length : LONGEST_LINE);
        RegexMatch found;
        if (text_ends(line, "\r"))
            line[strlen(line) - 1] = '\0';
        if (regex_find(metric->pattern, (Mapping){line, strlen(line)}, &found))
            take_line(line, found, &lines);
        free(line);
    }
    take_means(lines.figures, &lines.metric_reading);
    index_release(&lines.by_name);
    index_release(&lines.by_words);
    free(lines.figures);
    return lines.metric_reading;
}

bool metric_is_comparable(const MetricReading *a, const MetricReading *b) {
    return a->kinds == b->kinds && a->times == b->times &&
           a->unknown_prefixes == b->unknown_prefixes &&
           (a->commas | b->commas) != (COMMA_DECIMAL | COMMA_THOUSANDS);
}

double metric_cost(const Metric *metric, const MetricReading *metric_reading,
                   const MetricReading *reference) {
    if (metric_reading->value == 0)
        return 0;
    return metric->higher ? reference->scale / metric_reading->value
                          : metric_reading->value / reference->scale;
}
