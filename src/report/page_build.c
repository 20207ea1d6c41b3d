// The page's sections on a build: its tuning, its verification and its recipe.
#include "recipe/exclusion.h"
#include "report/memory.h"
#include "report/not_allowed.h"
#include "report/sections.h"
#include "report/time_split.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// `lead` goes before a gain. The caller frees the text.
static char *headline_of(const json_t *result, const char *lead) {
    const char *verdict = text_at(result, "verdict");
    if (text_equal(verdict, "gain"))
        return section_gain_text(lead, result, "");
    if (text_equal(verdict, "fits"))
        return section_gain_text("Within the limits: ", result, "");
    if (text_equal(verdict, "mismatch"))
        return text_copy("Mismatch: do not build with this recipe");
    if (text_equal(verdict, "loss"))
        return section_gain_text("Loss: ", result, "");
    if (number_at(result, "pairs") > 0)
        return section_gain_text("No gain: ", result, "");
    return text_copy(is_true_at(result, "limits_met") ? "No gain found"
                                                      : "Nothing meets the limits");
}

static void add_verdict(const json_t *result, const char *lead, Buffer *page) {
    const char *verdict = text_at(result, "verdict");
    bool good = text_equal(verdict, "gain") || text_equal(verdict, "fits");
    bool measured = number_at(result, "pairs") > 0;
    char *headline = headline_of(result, lead);
    Buffer detail = {0};
    if (good && is_true_at(result, "unchecked"))
        buffer_add(&detail, "Nothing was run, so its behaviour is unchecked. ");
    else if (good)
        buffer_format(&detail, "%s. ", section_output_text(result));
    if (measured)
        buffer_format(&detail, "The 95%% interval is from %.0f pairs of fresh runs (%s). ",
                      number_at(result, "pairs"), text_at(result, "method"));
    else if (!good && !*lead)
        buffer_add(&detail, "Your build is as before. ");
    const json_t *wall = json_object_get(result, "wall");
    if (number_at(wall, "gain") > 0)
        buffer_format(&detail,
                      "It is by the CPU time of all threads; by wall time %.3f× (%.3f to %.3f). ",
                      number_at(wall, "gain"), number_at(wall, "low"), number_at(wall, "high"));
    if (text_equal(text_at(result, "goal"), "size"))
        buffer_format(&detail, "Code and data: %.0f bytes, from %.0f. ",
                      number_at(json_object_get(result, "after"), "flash"),
                      number_at(json_object_get(result, "before"), "flash"));
    buffer_add(&detail, text_at(result, "detail"));
    section_add_verdict(good, headline, result, detail.data, page);
    buffer_release(&detail);
    free(headline);
}

static void add_workloads(const json_t *result, Buffer *page) {
    if (!count_at(result, "workloads"))
        return;
    html_table(page, "workload|>gain");
    EACH_AT (workload, result, "workloads")
        html_add(page, "<tr><td><code>%s</code><td class=n>%.3f×", text_at(workload, "run"),
                 number_at(workload, "gain"));
    html_end_table(page);
}

static bool share_scope(const json_t *a, const json_t *b) {
    return text_equal(text_at(a, "file"), text_at(b, "file")) &&
           text_equal(text_at(a, "function"), text_at(b, "function"));
}

static void add_scope(const json_t *scope, Buffer *page) {
    const char *function = text_at(scope, "function");
    const char *file = text_at(scope, "file");
    if (*function && *file)
        html_add(page, "<code>%s</code> in <code>%s</code>", function, file);
    else if (*function || *file)
        html_add(page, "<code>%s%s</code>", function, file);
    else
        html_add(page, "the whole build");
}

static void add_hot(const json_t *result, const json_t *recipe, bool functions, Buffer *page) {
    bool begun = false;
    EACH_AT (spot, result, "hot") {
        char label[32];
        double decisions = 0;
        if (functions != (*text_at(spot, "function") != '\0'))
            continue;
        if (!begun)
            html_table(page, functions ? "function|share of the time|>own decisions"
                                       : "file|share of the time|>own decisions");
        begun = true;
        snprintf(label, sizeof label, "%.0f%%", 100 * number_at(spot, "share"));
        EACH_AT (decision, recipe, "decisions")
            decisions += share_scope(decision, spot);
        html_add(page, "<tr><td>");
        add_scope(spot, page);
        html_bar(page, number_at(spot, "share"), label);
        html_add(page, "<td class=n>%.0f", decisions);
    }
    if (begun)
        html_end_table(page);
}

static void add_hot_code(const json_t *result, const json_t *recipe, Buffer *page) {
    if (count_at(result, "hot"))
        html_add(page, "<h3>Hot code</h3>");
    add_hot(result, recipe, false, page);
    add_hot(result, recipe, true, page);
}

static void add_decisions(const json_t *recipe, Buffer *page) {
    if (!count_at(recipe, "decisions"))
        return;
    html_add(page, "<h3>Decisions</h3>");
    html_table(page, "decision|>buys");
    const json_t *previous = NULL;
    EACH_AT (decision, recipe, "decisions") {
        const char *place = text_at(decision, "place");
        if (!previous || !share_scope(decision, previous)) {
            html_add(page, "<tr class=scope><th colspan=2>");
            add_scope(decision, page);
        }
        html_add(page, "\n<tr><td><code>%s = %s</code><br><small>%s%s%s</small>",
                 text_at(decision, "knob"), text_at(decision, "value"), place, *place ? ": " : "",
                 text_at(decision, "about"));
        if (*text_at(decision, "reason"))
            html_add(page, "<br><small>%s</small>", text_at(decision, "reason"));
        if (*text_at(decision, "together"))
            html_add(page, "<br><small>measured together with %s</small>",
                     text_at(decision, "together"));
        html_add(page, number_at(decision, "buys") > 0 ? "<td class=n>%.3f×" : "<td class=n>-",
                 number_at(decision, "buys"));
        previous = decision;
    }
    html_end_table(page);
    html_add(
        page,
        "<p class=note>For %s on %s. Each figure estimates, from a few runs, the gain with that "
        "decision over the recipe without it; - means that it was not measured.</p>\n",
        text_at(recipe, "compiler"), text_at(recipe, "target"));
}

static void add_exclusions(const json_t *owner, Buffer *page) {
    if (!count_at(owner, "excluded"))
        return;
    html_add(page, "<h3>Exclusions that keep the program's behaviour</h3>");
    html_table(page, "file|what|why");
    EACH_AT (exclusion, owner, "excluded") {
        char *verb = exclusion_verb(text_at(exclusion, "from"));
        html_add(page, "<tr><td><code>%s</code><td>%s<td>%s", text_at(exclusion, "file"), verb,
                 text_at(exclusion, "reason"));
        free(verb);
    }
    html_end_table(page);
}

static void add_limits(const json_t *result, Buffer *page) {
    if (!count_at(result, "limits"))
        return;
    html_table(page, "limit|>measured");
    EACH_AT (limit, result, "limits")
        html_add(page,
                 json_is_number(json_object_get(limit, "value"))
                     ? "<tr><td><code>%s</code><td class=n>%.9g"
                     : "<tr><td><code>%s</code><td class=n>-",
                 text_at(limit, "limit"), number_at(limit, "value"));
    html_end_table(page);
}

static void add_front(const json_t *result, Buffer *page) {
    html_add(page, "<div class=charts>");
    EACH_AT (limit, result, "limits") {
        const char *text = text_at(limit, "limit");
        char *label = text_format("%s%s", text, strchr(text, '%') ? "; 1 is your own build" : "");
        Chart chart = {
            .title = "The trade-off",
            .x_label = label,
            .y_label = "gain",
            .note = "Candidates that no other beats in everything, by the search's own estimates.",
            .series = {{.name = "beyond a limit", .style = STYLE_RINGS},
                       {.name = "within the limits", .style = STYLE_SQUARES}},
            .level = 1};
        EACH_AT (row, result, "front")
            series_add(
                &chart.series[is_true_at(row, "limits_met")],
                number_at(json_array_get(json_object_get(row, "limits"), limit_index), "value"),
                number_at(row, "gain"));
        chart_draw(&chart, page);
        free(label);
    }
    html_add(page, "</div>\n");
    add_limits(result, page);
}

void section_tune(const json_t *result, const json_t *recipe, Buffer *page) {
    add_verdict(result, "", page);
    section_add_charts(result, text_at(result, "unit"), page);
    add_workloads(result, page);
    section_add_memory(result, page);
    section_add_not_allowed(result, page);
    section_add_left_out(result, page);
    report_time_split_html(result, page);
    add_hot_code(result, recipe, page);
    add_decisions(recipe, page);
    add_exclusions(result, page);
    section_add_candidates(result, page);
    add_front(result, page);
}

void section_verify(const json_t *result, const json_t *recipe, Buffer *page) {
    (void)recipe;
    add_verdict(result, "The recipe holds: ", page);
    section_add_charts(result, text_at(result, "unit"), page);
    add_workloads(result, page);
    section_add_memory(result, page);
    add_limits(result, page);
    add_exclusions(result, page);
    section_add_left_out(result, page);
    html_list(page, "Decisions that no longer apply", result, "lapsed");
}

void section_recipe(const json_t *result, const json_t *recipe, Buffer *page) {
    (void)result;
    bool measured = number_at(recipe, "gain") > 0, unchecked = is_true_at(recipe, "unchecked");
    char *headline = measured ? section_gain_text("", recipe, "") : text_copy("Not measured");
    section_add_verdict(
        measured && !unchecked, headline, recipe,
        unchecked
            ? "It is unchecked until honecc verify passes."
            : "This figure was recorded in the recipe. honecc verify measures it on this machine.",
        page);
    add_decisions(recipe, page);
    add_exclusions(recipe, page);
    free(headline);
}
