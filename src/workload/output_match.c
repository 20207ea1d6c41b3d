#include "workload/output_match.h"

#include "util/memory.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *at, *end;
} Span;

bool output_match_ignore(OutputMatch *output_match, const char *pattern, Error *error) {
    Regex *compiled = regex_new(pattern, error);
    if (!compiled)
        return false;
    *APPEND(output_match->ignored, output_match->ignored_count) = compiled;
    output_match->patterns = hash_text(output_match->patterns, pattern);
    return true;
}

void output_match_release(OutputMatch *output_match) {
    for (int i = 0; i < output_match->ignored_count; i++)
        regex_free(output_match->ignored[i]);
    free((void *)output_match->ignored);
    *output_match = (OutputMatch){0};
}

static size_t length_of(Span span) {
    return (size_t)(span.end - span.at);
}

static Span without_line_end(Span line) {
    while (line.end > line.at && (line.end[-1] == '\n' || line.end[-1] == '\r'))
        line.end--;
    return line;
}

static bool is_ignored(const OutputMatch *output_match, Span line) {
    Mapping text = {line.at, length_of(without_line_end(line))};
    for (int i = 0; i < output_match->ignored_count; i++)
        if (regex_find(output_match->ignored[i], text, NULL))
            return true;
    return false;
}

// Takes the next line that counts, with its end, off `rest`. It is empty when none is left.
static Span next_line(const OutputMatch *output_match, Span *rest, long *number) {
    for (;;) {
        const char *newline = memchr(rest->at, '\n', length_of(*rest));
        Span line = {rest->at, newline ? newline + 1 : rest->end};
        rest->at = line.end;
        ++*number;
        if (!length_of(line) || !is_ignored(output_match, line))
            return line;
    }
}

bool output_match_is_blank(const OutputMatch *output_match, Mapping output) {
    Span rest = {output.data, output.data + output.size};
    long uncounted = 0;
    return !length_of(next_line(output_match, &rest, &uncounted));
}

// Takes a decimal number off `text`, with the blanks that pad it.
static bool take_number(Span *text, double *number) {
    char digits[400];
    size_t length = 0;
    const char *start = text->at;
    while (start < text->end && *start == ' ')
        start++;
    for (; start + length < text->end && length + 1 < sizeof digits && start[length] &&
           strchr("0123456789+-.eE", start[length]);
         length++)
        digits[length] = start[length];
    digits[length] = '\0';
    char *end;
    *number = strtod(digits, &end);
    text->at = start + (end - digits);
    return end > digits && isfinite(*number);
}

static bool lines_agree(double tolerance, Span a, Span b) {
    if (length_of(a) == length_of(b) && memcmp(a.at, b.at, length_of(a)) == 0)
        return true;
    // Digits within a word, as in a checksum, are no number.
    for (bool in_word = false; tolerance > 0 && length_of(a) && length_of(b);) {
        Span after_a = a, after_b = b;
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
        if (*a.at != *b.at++)
            return false;
        in_word = isalnum((unsigned char)*a.at++);
    }
    return !length_of(a) && !length_of(b);
}

static void show(Span line, size_t skipped, char *text, size_t capacity) {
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

static void describe(Span expected, Span found, Difference *difference) {
    size_t shared = 0;
    while (shared < length_of(expected) && shared < length_of(found) &&
           expected.at[shared] == found.at[shared])
        shared++;
    size_t skipped = shared > 60 ? shared - 40 : 0;
    show(expected, skipped, difference->expected, sizeof difference->expected);
    show(found, skipped, difference->found, sizeof difference->found);
    int words = 0;
    while ((size_t)words < shared && words < 40 &&
           (isalpha((unsigned char)expected.at[words]) || expected.at[words] == ' '))
        words++;
    while (words && expected.at[words - 1] == ' ')
        words--;
    snprintf(difference->pattern, sizeof difference->pattern, "%s%.*s", words ? "^" : "", words,
             expected.at);
}

bool output_match_holds(const OutputMatch *output_match, Mapping expected, Mapping found,
                        Difference *difference) {
    if (expected.size == found.size && memcmp(expected.data, found.data, found.size) == 0)
        return true;
    Span rest_a = {expected.data, expected.data + expected.size};
    Span rest_b = {found.data, found.data + found.size};
    *difference = (Difference){0};
    for (long uncounted = 0;;) {
        Span a = next_line(output_match, &rest_a, &difference->line);
        Span b = next_line(output_match, &rest_b, &uncounted);
        if (!length_of(a) && !length_of(b))
            return true;
        if (!lines_agree(output_match->tolerance, a, b)) {
            describe(a, b, difference);
            return false;
        }
    }
}
