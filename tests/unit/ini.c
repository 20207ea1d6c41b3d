#include "cli/ini_value.h"

#include "unit.h"
#include "util/memory.h"
#include "util/text.h"

#include <stdlib.h>

TEST(a_comment_is_dropped_and_a_doubtful_one_refused) {
    static const struct {
        ValueKind kind;
        bool is_pattern;
        const char *written, *meant;
    } values[] = {{VALUE_TEXT, false, "tuned   # commit this", "tuned"},
                  {VALUE_TEXT, false, "my recipe ; old", "my recipe"},
                  {VALUE_TEXT, false, "c#/a;b", "c#/a;b"},
                  {VALUE_TEXT, false, "take #2.txt", NULL},
                  {VALUE_TEXT, false, "\"take #2.txt\" # the good one", "take #2.txt"},
                  {VALUE_TEXT, true, "^elapsed\t# varies", "^elapsed"},
                  {VALUE_TEXT, true, "^total # of runs", NULL},
                  {VALUE_TEXT, true, "# of runs", "# of runs"},
                  {VALUE_WORDS, false, "-DA='x #y' -lm # for sqrt", "-DA='x #y' -lm"},
                  {VALUE_WORDS, false, "-lm ; for sqrt", "-lm"},
                  {VALUE_SHELL, false, "\"make -B\" ; all of it", "make -B"},
                  {VALUE_SHELL, false, "true ; echo ${#x} \\# # why", "true ; echo ${#x} \\#"},
                  {VALUE_WORD, false, "5m# short", "5m"},
                  {VALUE_NONE, false, "True ; for CI", "yes"}};
    for (int i = 0; i < COUNT(values); i++) {
        char *text =
            ini_value_read(values[i].written, values[i].kind, values[i].is_pattern, &(Error){0});
        if (!text_equal(text, values[i].meant))
            fail_msg("%s is read as %s", values[i].written, text ? text : "doubtful");
        free(text);
    }
}

RUN_TESTS(CASE(a_comment_is_dropped_and_a_doubtful_one_refused))
