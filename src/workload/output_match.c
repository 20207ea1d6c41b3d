#include "workload/output_match.h"

#include "util/memory.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *at, *end;
} OutputSpan;

bool output_match_ignore(OutputMatch *rules, const char *pattern, Error *error) {
    Regex *compiled = regex_new(pattern, error);
    if (!compiled)
        return false;
    *APPEND(rules->ignored, rules->ignored_count) = compiled;
    rules->patterns = hash_text(rules->patterns, pattern);
    return true;
}

void output_match_release(OutputMatch *rules) {
    for (int i = 0; i < rules->ignored_count; i++)
        regex_free(rules->ignored[i]);
    free((void *)rules->ignored);
    *rules = (OutputMatch){0};
}

bool output_match_is_exact(const OutputMatch *rules) {
    return !rules->ignored_count && rules->tolerance == 0;
}

static size_t length_of(OutputSpan span) {
    return (size_t)(span.end - span.at);
}

static OutputSpan without_line_end(OutputSpan line) {
    while (line.end > line.at && (line.end[-1] == '\n' || line.end[-1] == '\r'))
        line.end--;
    return line;
}

static bool is_ignored(const OutputMatch *rules, OutputSpan line) {
    Mapping text = {line.at, length_of(without_line_end(line))};
    for (int i = 0; i < rules->ignored_count; i++)
        if (regex_find(rules->ignored[i], text, NULL))
            return true;
    return false;
}

// Takes the next line that counts, with its newline, off `rest`. The line is empty when none is
// left.
static OutputSpan next_line(const OutputMatch *rules, OutputSpan *rest, long *number) {
    for (;;) {
        const char *newline = memchr(rest->at, '\n', length_of(*rest));
        OutputSpan line = {rest->at, newline ? newline + 1 : rest->end};
        rest->at = line.end;
        ++*number;
        if (!length_of(line) || !is_ignored(rules, line))
            return line;
    }
}

bool output_match_is_blank(const OutputMatch *rules, Mapping output) {
    OutputSpan rest = {output.data, output.data + output.size};
    long uncounted = 0;
    return !length_of(next_line(rules, &rest, &uncounted));
}

static bool is_in_number(char letter) {
    return letter && strchr("0123456789+-.eE", letter);
}

// Takes a decimal number off `text`, with the blanks that pad it.
static bool take_number(OutputSpan *text, double *number) {
    char digits[400];
    size_t length = 0;
    const char *start = text->at;
    while (start < text->end && *start == ' ')
        start++;
    while (start + length < text->end && length + 1 < sizeof digits &&
           is_in_number(start[length])) {
        digits[length] = start[length];
        length++;
    }
    digits[length] = '\0';
    char *end;
    *number = strtod(digits, &end);
    text->at = start + (end - digits);
    return end > digits && isfinite(*number);
}

static bool lines_agree(double tolerance, OutputSpan a, OutputSpan b) {
    if (length_of(a) == length_of(b) && memcmp(a.at, b.at, length_of(a)) == 0)
        return true;
    // Digits within a word, as in a checksum, are not a number.
    bool in_word = false;
    while (tolerance > 0 && length_of(a) && length_of(b)) {
        OutputSpan after_a = a, after_b = b;
        double x, y;
        bool may_start = !in_word || *a.at == ' ';
        if (may_start && take_number(&after_a, &x) && take_number(&after_b, &y)) {
            if (fabs(x - y) > tolerance * fmax(fabs(x), fabs(y)))
                return false;
            a = after_a;
            b = after_b;
            in_word = false;
            continue;
        }
        if (*a.at != *b.at)
            return false;
        in_word = isalnum((unsigned char)*a.at);
        a.at++;
        b.at++;
    }
    return !length_of(a) && !length_of(b);
}

static void copy_printable(OutputSpan line, size_t skipped, char *text, size_t capacity) {
    if (!length_of(line)) {
        snprintf(text, capacity, "(nothing more)");
        return;
    }
    line = without_line_end(line);
    size_t length = 0;
    for (const char *at = line.at + skipped; at < line.end && length + 1 < capacity; at++)
        text[length++] = isprint((unsigned char)*at) ? *at : '?';
    text[length] = '\0';
}

static void describe(OutputSpan expected, OutputSpan found, Difference *difference) {
    size_t shared = 0;
    while (shared < length_of(expected) && shared < length_of(found) &&
           expected.at[shared] == found.at[shared])
        shared++;
    // Of a long line, the part around the first difference is shown.
    size_t skipped = shared > 60 ? shared - 40 : 0;
    copy_printable(expected, skipped, difference->expected, sizeof difference->expected);
    copy_printable(found, skipped, difference->found, sizeof difference->found);
    // The suggested pattern is the words with which both lines begin.
    int prefix_length = 0;
    while (
        (size_t)prefix_length < shared && prefix_length < 40 &&
        (isalpha((unsigned char)expected.at[prefix_length]) || expected.at[prefix_length] == ' '))
        prefix_length++;
    while (prefix_length && expected.at[prefix_length - 1] == ' ')
        prefix_length--;
    snprintf(difference->pattern, sizeof difference->pattern, "%s%.*s", prefix_length ? "^" : "",
             prefix_length, expected.at);
}

bool output_match_holds(const OutputMatch *rules, Mapping expected, Mapping found,
                        Difference *difference) {
    if (expected.size == found.size && memcmp(expected.data, found.data, found.size) == 0)
        return true;
    OutputSpan rest_a = {expected.data, expected.data + expected.size};
    OutputSpan rest_b = {found.data, found.data + found.size};
    *difference = (Difference){0};
    long uncounted = 0;
    for (;;) {
        OutputSpan a = next_line(rules, &rest_a, &difference->line);
        OutputSpan b = next_line(rules, &rest_b, &uncounted);
        if (!length_of(a) && !length_of(b))
            return true;
        if (!lines_agree(rules->tolerance, a, b)) {
            describe(a, b, difference);
            return false;
        }
    }
}
