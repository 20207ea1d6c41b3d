#include "measure/metric.h"

#include "unit.h"
#include "util/memory.h"

#include <string.h>

static MetricReading read_text(const char *pattern, const char *text) {
    Metric metric;
    assert_true(metric_init(&metric, pattern, false, &(Error){0}));
    MetricReading reading = metric_read(&metric, (Mapping){text, strlen(text)});
    metric_release(&metric);
    return reading;
}

TEST(a_number_is_read_with_its_unit) {
    static const struct {
        const char *line;
        double value;
    } figures[] = {{"x=950M/s", 950e6},
                   {"x=1.2G/s", 1.2e9},
                   {"x=2 GiB/s", 0x1p31},
                   {"x=3 kB", 3e3},
                   {"x=5 Mpix/s", 5e6},
                   {"x=4 ops/ms", 4e3},
                   {"x=950m/s", 0.95},
                   {"x=12k", 12e3},
                   {"x=7 ns/op", 7e-9},
                   {"x=7 \xC2\xB5s", 7e-6},
                   {"x=7msec", 7e-3},
                   {"x=2 min", 120},
                   {"x=1m2.5s", 62.5},
                   {"x=1:02.50", 62.5},
                   {"x=1,500 ms", 1.5},
                   {"x=1,5 s", 1.5},
                   {"x=0,250 s", 0.25},
                   {"x=10,20,30", 10},
                   {"x=2.5e3", 2500},
                   {"x=5 Tests", 5},
                   {"x=5 passes", 5},
                   {"x=6 GFLOPS", 6e9},
                   {"x=8.", 8},
                   {"x=-3", 0},
                   {"x=9 milliseconds", 9e-3},
                   {"x=950 \t ms", 0.95},
                   {"x=1.2 Gpps", 1.2e9}};
    for (int i = 0; i < COUNT(figures); i++) {
        double value = read_text("x=", figures[i].line).value;
        if (fabs(value - figures[i].value) > 1e-9 * figures[i].value)
            fail_msg("%s is read as %g", figures[i].line, value);
    }
    assert_near(read_text("took ([0-9.]+)", "took 20 ms").value, 0.02, 1e-12);
}

TEST(each_name_counts_once_by_its_last_line) {
    assert_near(read_text("([0-9]+) ns", "BM_a 100 ns\nBM_b 400 ns\n").value, 200e-9, 1e-15);
    assert_near(read_text("([0-9]+) s", "sort/8 1 s\nsort/64 9 s\n").value, 3, 1e-9);
    assert_near(read_text("([0-9]+) s", "1 s parse\n9 s print\n").value, 3, 1e-9);
    assert_near(read_text("([0-9]+) s", "copy/4k 1 s\ncopy/32k 9 s\n").value, 3, 1e-9);
    assert_near(read_text("time", "time: 1 s (sort)\ntime: 9 s (find)\n").value, 3, 1e-9);
    assert_near(read_text("fps", "[0.5 s] fps 10\n[1.5 s] fps 30\n").value, 30, 1e-9);
    assert_near(read_text("cpu", "a 1 ms cpu 7\nb 2 ms cpu 8\na 3 ms cpu 2\n").value, 4, 1e-9);
}

TEST(a_run_that_lacks_a_benchmark_or_its_unit_is_not_comparable) {
    MetricReading first = read_text(":", "a: 1 ms\nb: 2 ms");
    MetricReading scaled = read_text(":", "a: 1 s\nb: 8 us");
    MetricReading fewer = read_text(":", "a: 1 ms"), unitless = read_text(":", "a: 1 ms\nb: 2");
    assert_true(metric_is_comparable(&first, &scaled));
    assert_false(metric_is_comparable(&first, &fewer));
    assert_false(metric_is_comparable(&first, &unitless));
    static const char *const pairs[][2] = {{"a: 950 Mhash", "a: 1.2 Ghash"},
                                           {"a: 0,950 s", "a: 1,200 s"},
                                           {"a/8: 1 s\na/64: 9 s", "a/8: 1 s"}};
    for (int i = 0; i < COUNT(pairs); i++) {
        MetricReading a = read_text(":", pairs[i][0]), b = read_text(":", pairs[i][1]);
        assert_false(metric_is_comparable(&a, &b));
    }
    assert_near(metric_cost(&(Metric){0}, &scaled, &first), sqrt(1000 * 0.008), 1e-9);
}

RUN_TESTS(CASE(a_number_is_read_with_its_unit), CASE(each_name_counts_once_by_its_last_line),
          CASE(a_run_that_lacks_a_benchmark_or_its_unit_is_not_comparable))
