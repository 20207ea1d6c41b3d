#include "report/sections.h"

#include "report/text.h"
#include "util/memory.h"

#include <stdio.h>

void part_verdict(bool good, const char *headline, const json_t *figure, const char *detail,
                  Buffer *page) {
    html_add(page, "<div class=\"verdict%s\"><p class=headline>%s</p>\n", good ? " good" : "",
             headline);
    chart_interval(number_at(figure, "gain"), number_at(figure, "low"), number_at(figure, "high"),
                   page);
    html_add(page, "<p class=detail>%s</p></div>\n", detail);
}

char *part_claim(const char *before, const json_t *figure, const char *after) {
    Buffer text = {0};
    int goal = text_index(text_at(figure, "goal"), goal_names);
    buffer_add(&text, before);
    report_claim(goal < 0 ? GOAL_TIME : (Goal)goal, text_equal(text_at(figure, "unit"), "metric"),
                 (const double[]){number_at(figure, "gain"), number_at(figure, "low"),
                                  number_at(figure, "high")},
                 &text);
    buffer_add(&text, after);
    return buffer_take(&text);
}

const char *part_sameness(const json_t *result) {
    return is_true_at(result, "status_only") ? "Only the exit status was compared"
                                             : "The output is the same";
}

void part_left_out(const json_t *result, Buffer *page) {
    html_list(page, "Files that vary from one run to the next, and were not compared", result,
              "files_left_out");
}

static void add_climb(const json_t *object, Buffer *page) {
    Chart chart = {"Gain over time",
                   "seconds",
                   "gain",
                   "These are the search's own estimates, which luck flatters. Only fresh runs "
                   "make the verdict.",
                   {{NULL, STYLE_STEPS}, {"a new best candidate", STYLE_SQUARES}},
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
    bool manifest = text_equal(unit, "seconds") && number_at(first, "baseline") < 1;
    Chart chart = {"Both sides' measurements",
                   "pair of runs",
                   manifest ? "milliseconds" : unit,
                   "Fresh runs, which had no part in the choice. The machine's speed drifts, so "
                   "the two are compared only within a pair.",
                   {{"as it was", STYLE_RINGS}, {"tuned", STYLE_SQUARES}},
                   .counted = true};
    EACH_AT (pair, object, "measurements") {
        series_add(&chart.series[0], (double)pair_index + 1,
                   (manifest ? 1e3 : 1) * number_at(pair, "baseline"));
        series_add(&chart.series[1], (double)pair_index + 1,
                   (manifest ? 1e3 : 1) * number_at(pair, "tuned"));
    }
    chart_draw(&chart, page);
}

void part_charts(const json_t *object, const char *unit, Buffer *page) {
    html_add(page, "<div class=charts>");
    add_climb(object, page);
    add_measurements(object, unit, page);
    html_add(page, "</div>\n");
}

static void add_placement(const char *placement, double count, double all, Buffer *page) {
    char label[32];
    snprintf(label, sizeof label, "%.0f", count);
    html_add(page, "<tr><td>%s", placement);
    html_bar(page, count / all, label);
}

static void add_proposers(const json_t *result, Buffer *page) {
    html_add(page, "<details><summary>Who proposed them</summary>");
    html_table(page, "proposer|>candidates|>took the lead|>estimated gain");
    EACH_AT (proposer, result, "proposers")
        html_add(page, "<tr><td>%s<td class=n>%.0f<td class=n>%.0f<td class=n>%.3f×",
                 text_at(proposer, "name"), number_at(proposer, "candidates"),
                 number_at(proposer, "wins"), number_at(proposer, "gain"));
    html_end_table(page);
    html_add(page, "</details>\n");
}

void part_candidates(const json_t *result, Buffer *page) {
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
    html_table(page, "what became of them|how many");
    add_placement("measured", all - duplicates - number_at(result, "rejected"), all, page);
    add_placement("the same program as an earlier one", duplicates, all, page);
    for (Rejection cause = REJECTED_BUILD; cause < REJECTION_COUNT; cause++) {
        double count = number_at(json_object_get(result, "rejected_by"), rejection_name(cause));
        if (count > 0)
            add_placement(causes[cause], count, all, page);
    }
    if (number_at(result, "rejected") <= 0)
        add_placement("rejected", 0, all, page);
    html_end_table(page);
    add_proposers(result, page);
}
