#include "report/sections.h"

#include "report/text.h"
#include "util/memory.h"

#include <stdio.h>

static Interval interval_in(const json_t *object) {
    return (Interval){.gain = number_at(object, "gain"),
                      .low = number_at(object, "low"),
                      .high = number_at(object, "high")};
}

void section_add_verdict(bool good, const char *headline, const json_t *object, const char *detail,
                         Buffer *page) {
    html_add(page, "<div class=\"verdict%s\"><p class=headline>%s</p>\n", good ? " good" : "",
             headline);
    chart_interval(interval_in(object), page);
    html_add(page, "<p class=detail>%s</p></div>\n", detail);
}

char *section_gain_text(const char *before, const json_t *object, const char *after) {
    Buffer text = {0};
    const Goal *goal = goal_named(text_at(object, "goal"));
    buffer_add(&text, before);
    report_gain(goal ? goal : goal_default(), text_equal(text_at(object, "unit"), "metric"),
                interval_in(object), &text);
    buffer_add(&text, after);
    return buffer_take(&text);
}

const char *section_output_text(const json_t *result) {
    return is_true_at(result, "status_only") ? "Only the exit status was compared"
                                             : "The output is the same";
}

void section_add_left_out(const json_t *result, Buffer *page) {
    html_list(page, "Files that vary from one run to the next, and were not compared", result,
              "files_left_out");
}

static void add_gain_chart(const json_t *object, Buffer *page) {
    Chart chart = {
        .title = "Gain over time",
        .x_label = "seconds",
        .y_label = "gain",
        .note = "These are the search's own estimates, which noise inflates. Only fresh runs "
                "make the verdict.",
        .series = {{.style = STYLE_STEPS},
                   {.name = "a new best candidate", .style = STYLE_SQUARES}},
        .level = 1};
    if (count_at(object, "milestones"))
        series_add(&chart.series[0], 0, 1);
    EACH_AT (step, object, "milestones")
        for (int i = 0; i < COUNT(chart.series); i++)
            series_add(&chart.series[i], number_at(step, "seconds"), number_at(step, "gain"));
    const Series *line = &chart.series[0];
    if (line->count && number_at(object, "seconds") > line->dots[line->count - 1].x)
        series_add(&chart.series[0], number_at(object, "seconds"), line->dots[line->count - 1].y);
    chart_draw(&chart, page);
}

static void add_measurements(const json_t *object, const char *unit, Buffer *page) {
    const json_t *first = json_array_get(json_object_get(object, "measurements"), 0);
    bool in_milliseconds = text_equal(unit, "seconds") && number_at(first, "baseline") < 1;
    double scale = in_milliseconds ? 1e3 : 1;
    Chart chart = {
        .title = "Both sides' measurements",
        .x_label = "pair of runs",
        .y_label = in_milliseconds ? "milliseconds" : unit,
        .note =
            "Fresh runs, which were not used to choose the winner. The machine's speed drifts, so "
            "the two are compared only within a pair.",
        .series = {{.name = "baseline", .style = STYLE_RINGS},
                   {.name = "tuned", .style = STYLE_SQUARES}},
        .counted = true};
    EACH_AT (pair, object, "measurements") {
        series_add(&chart.series[0], (double)pair_index + 1, scale * number_at(pair, "baseline"));
        series_add(&chart.series[1], (double)pair_index + 1, scale * number_at(pair, "tuned"));
    }
    chart_draw(&chart, page);
}

void section_add_charts(const json_t *object, const char *unit, Buffer *page) {
    html_add(page, "<div class=charts>");
    add_gain_chart(object, page);
    add_measurements(object, unit, page);
    html_add(page, "</div>\n");
}

static void add_count_row(const char *name, double count, double all, Buffer *page) {
    char label[32];
    snprintf(label, sizeof label, "%.0f", count);
    html_add(page, "<tr><td>%s", name);
    html_bar(page, count / all, label);
}

static void add_proposers(const json_t *result, Buffer *page) {
    html_add(page, "<details><summary>Candidates by proposer</summary>");
    html_table(page, "proposer|>candidates|>improvements|>estimated gain");
    EACH_AT (proposer, result, "proposers")
        html_add(page, "<tr><td>%s<td class=n>%.0f<td class=n>%.0f<td class=n>%.3f×",
                 text_at(proposer, "name"), number_at(proposer, "candidates"),
                 number_at(proposer, "wins"), number_at(proposer, "gain"));
    html_end_table(page);
    html_add(page, "</details>\n");
}

void section_add_candidates(const json_t *result, Buffer *page) {
    static const char *const causes[REJECTION_COUNT] = {
        [REJECTED_BUILD] = "rejected: did not build",
        [REJECTED_STATUS] = "rejected: crashed, or ended with another status",
        [REJECTED_TIME] = "rejected: ran far too long",
        [REJECTED_MEMORY] = "rejected: took too much memory",
        [REJECTED_OUTPUT_LIMIT] = "rejected: wrote far too much",
        [REJECTED_OUTPUT] = "rejected: gave another output",
        [REJECTED_CHECK] = "rejected: failed your check"};
    double all = number_at(result, "candidates"), duplicates = number_at(result, "duplicates");
    if (all <= 0)
        return;
    html_add(page, "<h3>Candidates</h3>");
    html_table(page, "outcome|count");
    add_count_row("measured", all - duplicates - number_at(result, "rejected"), all, page);
    add_count_row("the same program as an earlier one", duplicates, all, page);
    for (Rejection cause = REJECTED_BUILD; cause < REJECTION_COUNT; cause++) {
        double count = number_at(json_object_get(result, "rejected_by"), rejection_name(cause));
        if (count > 0)
            add_count_row(causes[cause], count, all, page);
    }
    if (number_at(result, "rejected") <= 0)
        add_count_row("rejected", 0, all, page);
    html_end_table(page);
    add_proposers(result, page);
}
