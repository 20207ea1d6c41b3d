#include "util/regex.h"

#include "util/memory.h"
#include "util/text.h"

#include <stdlib.h>
#include <string.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum { MAX_NESTING = 250, MAX_STEPS = 1000000, MAX_HEAP_KIB = 16 << 10, STATE_WORDS = 1 << 14 };

struct Regex {
    pcre2_code *code;
    pcre2_match_context *limits;
};

// Translates a character class, in which POSIX takes a backslash literally. Returns where the
// class's closing bracket is, or the end of the pattern.
static const char *translate_class(const char *at, Buffer *perl) {
    size_t opening = at[1] == '^' ? 2 : 1;
    if (at[opening] == ']')
        opening++;
    buffer_append(perl, at, opening);
    for (at += opening; *at && *at != ']'; at++) {
        const char *name_end = text_starts(at, "[:") ? strstr(at, ":]") : NULL;
        size_t length = text_starts(at, "\\d") ? 2 : 1;
        if (name_end)
            length = (size_t)(name_end + 2 - at);
        if (length == 1 && *at == '\\')
            buffer_add(perl, "\\");
        buffer_append(perl, at, length);
        at += length - 1;
    }
    return at;
}

static void translate(const char *posix, Buffer *perl) {
    static const struct {
        const char *posix, *perl;
    } spellings[] = {{"\\<", "\\b(?=\\w)"}, {"\\>", "\\b(?<=\\w)"}, {"{,", "{0,"}};
    for (const char *at = posix; *at;) {
        int known = 0;
        while (known < COUNT(spellings) && !text_starts(at, spellings[known].posix))
            known++;
        if (known < COUNT(spellings)) {
            buffer_add(perl, spellings[known].perl);
            at += strlen(spellings[known].posix);
        } else if (*at == '[') {
            at = translate_class(at, perl);
        } else {
            size_t length = *at == '\\' && at[1] ? 2 : 1;
            buffer_append(perl, at, length);
            at += length;
        }
    }
}

static pcre2_code *compile(const char *text, Error *error) {
    Buffer perl = {0};
    int problem;
    PCRE2_SIZE offset;
    translate(text, &perl);
    pcre2_compile_context *context = pcre2_compile_context_create(NULL);
    pcre2_set_parens_nest_limit(context, MAX_NESTING);
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)buffer_text(&perl), perl.size,
                                     PCRE2_DOTALL | PCRE2_NEVER_UTF, &problem, &offset, context);
    pcre2_compile_context_free(context);
    buffer_release(&perl);
    if (code)
        return code;
    PCRE2_UCHAR reason[200];
    pcre2_get_error_message(problem, reason, sizeof reason);
    error_set(error, ERROR_USAGE, "'%.200s' is not a regular expression that honecc can use: %s",
              text, (const char *)reason);
    if (problem == PCRE2_ERROR_PATTERN_TOO_LARGE ||
        problem == PCRE2_ERROR_PARENTHESES_NEST_TOO_DEEP)
        error_note(error,
                   "The limit is 64 KiB once compiled, and %d brackets deep. Write + in place of "
                   "large counts.",
                   MAX_NESTING);
    return NULL;
}

Regex *regex_new(const char *text, Error *error) {
    pcre2_code *code = compile(text, error);
    if (!code)
        return NULL;
    Regex *pattern = memory_new(1, sizeof *pattern);
    *pattern = (Regex){.code = code, .limits = pcre2_match_context_create(NULL)};
    pcre2_set_match_limit(pattern->limits, MAX_STEPS);
    pcre2_set_heap_limit(pattern->limits, MAX_HEAP_KIB);
    return pattern;
}

void regex_free(Regex *pattern) {
    if (!pattern)
        return;
    pcre2_code_free(pattern->code);
    pcre2_match_context_free(pattern->limits);
    free(pattern);
}

// This matcher never backtracks, but cannot tell what the brackets have matched.
static bool find_by_automaton(const Regex *pattern, Mapping line, pcre2_match_data *match) {
    int *states = memory_new(STATE_WORDS, sizeof *states);
    int count = pcre2_dfa_match(pattern->code, (PCRE2_SPTR)line.data, line.size, 0,
                                PCRE2_DFA_SHORTEST, match, pattern->limits, states, STATE_WORDS);
    free(states);
    return count >= 0;
}

bool regex_find(const Regex *pattern, Mapping line, RegexMatch *found) {
    pcre2_match_data *match = pcre2_match_data_create_from_pattern(pattern->code, NULL);
    int count =
        pcre2_match(pattern->code, (PCRE2_SPTR)line.data, line.size, 0, 0, match, pattern->limits);
    bool matches = count > 0;
    if (!matches && count != PCRE2_ERROR_NOMATCH)
        matches = find_by_automaton(pattern, line, match);
    if (matches && found) {
        const PCRE2_SIZE *offsets = pcre2_get_ovector_pointer(match);
        bool is_group = count > 1 && offsets[2] != PCRE2_UNSET;
        if (is_group)
            offsets += 2;
        *found = (RegexMatch){.start = offsets[0], .end = offsets[1], .is_group = is_group};
    }
    pcre2_match_data_free(match);
    return matches;
}
