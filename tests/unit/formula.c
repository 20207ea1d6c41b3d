// Formulas, against values worked out by hand.
#include "ir/formula.h"

#include "unit.h"
#include "util/memory.h"
#include "util/text.h"

#include <stdlib.h>

static const Term terms[] = {{"size"}, {"size_of_caller"}, {"depth"}, {0}};
static const double values[] = {30, 200, 2};

TEST(operators_bind_as_in_c_and_a_formula_prints_as_it_reads) {
    static const struct {
        const char *text;
        double value;
    } cases[] = {{"size - depth - 1", 27},
                 {"size - (depth - 1)", 29},
                 {"size + depth * -4", 22},
                 {"size / depth / 3", 5},
                 {"(size < 40) * depth", 2},
                 {"size_of_caller < size + 1", 0},
                 {"max(min(size, 7), depth + 0.5)", 7},
                 {"size / (depth - 2)", 0}};
    for (int i = 0; i < COUNT(cases); i++) {
        Formula formula;
        assert_true(formula_parse(cases[i].text, terms, &formula));
        assert_near(formula_value(&formula, values), cases[i].value, 1e-12);
        char *printed = formula_print(&formula, terms);
        assert_string_equal(printed, cases[i].text);
        free(printed);
    }
}

TEST(anything_else_is_refused) {
    static const char *const texts[] = {"",           "size +",   "(size", "size)", "sizes",
                                        "size depth", "1e9",      "nan",   "0x10",  "-",
                                        "min(1)",     "size; rm", "1..2"};
    for (int i = 0; i < COUNT(texts); i++)
        assert_false(formula_parse(texts[i], terms, &(Formula){0}));
}

TEST(length_and_nesting_have_limits) {
    static const char *const starts[] = {"(", "1+", "min(1,"};
    for (int i = 0; i < COUNT(starts); i++) {
        Buffer text = {0};
        for (int k = 0; k < 1000000; k++)
            buffer_add(&text, starts[i]);
        buffer_add(&text, "1");
        assert_false(formula_parse(text.data, terms, &(Formula){0}));
        buffer_release(&text);
    }
}

RUN_TESTS(CASE(operators_bind_as_in_c_and_a_formula_prints_as_it_reads),
          CASE(anything_else_is_refused), CASE(length_and_nesting_have_limits))
