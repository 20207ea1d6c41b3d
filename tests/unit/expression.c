// The expressions of T1 files. The expected values are CPython 3.11's.
#include "opencl/t1/expression.h"

#include "unit.h"
#include "util/memory.h"
#include "util/text.h"

#include <stdlib.h>
#include <string.h>

static const struct {
    const char *text, *value;
} cases[] = {
    {"list(range(1, 9, 3))", "[1,4,7]"},
    {"[2**i for i in range(4) if i != 2]", "[1,2,8]"},
    {"[x * y for x in [1, 2] for y in (10, 20)]", "[10,20,20,40]"},
    {"[1] + [n] + list(range(3, 0, -1))", "[1,16,3,2,1]"},
    {"-7 // 2", "-4"},
    {"-7 % 3", "2"},
    {"7 / 2", "3.5"},
    {"-2**2", "-4"},
    {"2**-1", "0.5"},
    {"2**3**2", "512"},
    {"1 + 2 * 3 << 1 | 1", "15"},
    {"32 <= n * 4 <= 1024", "true"},
    {"1 < n < 3", "false"},
    {"n not in (1, 2) and not n % 8", "true"},
    {"0 or 'x'", "\"x\""},
    {"n == 16 or 1 // 0", "true"},
    {"1 if n < 4 else 2 if n < 32 else 3", "2"},
    {"max(sizes) + min(3, n) + sum(s for s in sizes) + len(sizes)", "31"},
    {"sizes[-1] - abs(-3)", "1"},
    {"math.ceil(n / 5) + int(2.9)", "6"},
    {"(6 & 3) + (6 ^ 3) + (9 >> 1)", "11"},
    {"[n >= 16, n > 16, False]", "[true,false,false]"},
    {"[float(2), math.sqrt(n), math.log2(n), math.floor(-0.5), abs(-1.5)]", "[2.0,4.0,4.0,-1,1.5]"},
    {"(1 < 2) == True", "true"},
    {"[1, [2]] == [1.0, [2.0]] != [1]", "true"},
};

static json_t *evaluate(const char *text) {
    json_t *names = json_pack("{s:i,s:[i,i,i]}", "n", 16, "sizes", 3, 9, 4);
    json_t *value = expression_evaluate(text, names, &(int){0}, &(Error){0});
    json_decref(names);
    return value;
}

TEST(values_are_pythons) {
    for (int i = 0; i < COUNT(cases); i++) {
        json_t *value = evaluate(cases[i].text);
        char *printed = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
        assert_string_equal(printed ? printed : cases[i].text, cases[i].value);
        free(printed);
        json_decref(value);
    }
}

TEST(code_and_excess_are_refused) {
    static const char *const texts[] = {"",
                                        "m",
                                        "n.bit_length()",
                                        "lambda: 1",
                                        "1 +",
                                        "sizes[3]",
                                        "2**99",
                                        "[0] * 5",
                                        "eval('1')",
                                        "[[0 for i in range(2000)] for k in range(2000)]"};
    for (int i = 0; i < COUNT(texts); i++)
        assert_null(evaluate(texts[i]));
    static const char *const starts[] = {"(", "[", "-", "not ", "1+", "1 if 1 else ", "abs("};
    for (int i = 0; i < COUNT(starts); i++) {
        Buffer text = {0};
        for (int k = 0; k < 200000; k++)
            buffer_add(&text, starts[i]);
        buffer_add(&text, "1");
        assert_null(evaluate(text.data));
        buffer_release(&text);
    }
}

RUN_TESTS(CASE(values_are_pythons), CASE(code_and_excess_are_refused))
