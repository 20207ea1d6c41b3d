#include "workload/output_match.h"

#include "unit.h"
#include "util/memory.h"

#include <regex.h>
#include <string.h>

static Difference difference;

static bool alike(const OutputMatch *rules, const char *a, const char *b) {
    return output_match_holds(rules, (Mapping){a, strlen(a)}, (Mapping){b, strlen(b)}, &difference);
}

TEST(without_rules_every_byte_counts) {
    const OutputMatch exact = {0};
    assert_true(alike(&exact, "", ""));
    assert_false(alike(&exact, "1.0\n", "1.00\n"));
    assert_false(alike(&exact, "a\n", "a"));
    assert_false(alike(&exact, "a\n", "a\n\n"));
    assert_false(
        output_match_holds(&exact, (Mapping){"a\0b", 3}, (Mapping){"a\0c", 3}, &difference));
}

TEST(tolerance_is_for_numbers_alone) {
    const OutputMatch loose = {.tolerance = 0.01};
    assert_true(alike(&loose, "x=100.0, y=-2e3\n", "x=100.9, y=-2.01e3\n"));
    assert_true(alike(&loose, "sum   99.9 s", "sum  100.1 s"));
    assert_false(alike(&loose, "x=100.0", "x=101.1"));
    assert_false(alike(&loose, "x=1", "x=-1"));
    assert_false(alike(&loose, "x=1", "y=1"));
    assert_false(alike(&loose, "x=1", "x=nan"));
    assert_false(alike(&loose, "x=1e999", "x=2"));
    assert_false(alike(&loose, "1 2", "1 2 3"));
    assert_false(alike(&loose, "md5 ab1000", "md5 ab1001"));
}

TEST(ignored_lines_may_differ_in_text_and_number) {
    OutputMatch rules = {0};
    Error error;
    assert_true(output_match_ignore(&rules, "^took \\d+ s$", &error));
    assert_true(alike(&rules, "a\ntook 1 s\r\nb\n", "took 5 s\ntook 22 s\na\nb\ntook 3 s"));
    assert_false(alike(&rules, "took 1 s\nresult 4\n", "took 2 s\nresult 5\n"));
    assert_int_equal(difference.line, 2);
    assert_string_equal(difference.found, "result 5");
    assert_string_equal(difference.pattern, "^result");
    output_match_release(&rules);
}

// The C library is the reference for what POSIX means by a pattern.
TEST(a_pattern_matches_the_lines_that_posix_says) {
    static const char *const patterns[] = {
        "[\\]",    "[]a]$",    "[^]a]",        "^[[:digit:].]+ [[:alpha:]]",
        "\\<to",   "ok\\>",    "^a{,2}b",      "[\\w]",
        "\\w+\\s", "(a|b)\\1", "a.b",          "[a[]",
        "\\[",     "^(a+)+$",  "^(a|aa)+c|b$", "^$",
        "a\\{,"};
    static const char *const lines[] = {
        "",     "a\\b",
        "]",    "1.5 s",
        "took", "auto",
        "okay", "aab",
        "aaab", "w",
        "a\rb", "[",
        "a{,",  "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaab"};
    for (int i = 0; i < COUNT(patterns); i++) {
        regex_t reference;
        Regex *pattern = regex_new(patterns[i], &(Error){0});
        assert_non_null(pattern);
        assert_int_equal(regcomp(&reference, patterns[i], REG_EXTENDED), 0);
        for (int k = 0; k < COUNT(lines); k++)
            if (regex_find(pattern, (Mapping){lines[k], strlen(lines[k])}, NULL) !=
                (regexec(&reference, lines[k], 0, NULL, 0) == 0))
                fail_msg("'%s' on '%s'", patterns[i], lines[k]);
        regfree(&reference);
        regex_free(pattern);
    }
}

RUN_TESTS(CASE(a_pattern_matches_the_lines_that_posix_says), CASE(without_rules_every_byte_counts),
          CASE(tolerance_is_for_numbers_alone), CASE(ignored_lines_may_differ_in_text_and_number))
