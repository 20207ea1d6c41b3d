#include "report/not_allowed.h"

#include "report/html.h"

static double percent(double gain) {
    return 100 * (gain - 1);
}

void report_not_allowed(const Result *result, Buffer *text) {
    for (int i = 0; i < result->not_allowed_count; i++) {
        const NotAllowed *decision = &result->not_allowed[i];
        Interval interval = decision->interval;
        int decimals = percent(interval.low) < 1;
        buffer_format(text, "--allow %s would gain %.*f%%%s (%.*f%% to %.*f%%), by %s=%s\n",
                      decision->allowance, decimals, percent(interval.gain),
                      verdict_is_good(result->verdict) ? " more" : "", decimals,
                      percent(interval.low), decimals, percent(interval.high), decision->knob,
                      decision->value);
    }
}

json_t *report_not_allowed_json(const Result *result) {
    json_t *list = json_array();
    for (int i = 0; i < result->not_allowed_count; i++) {
        const NotAllowed *decision = &result->not_allowed[i];
        Interval interval = decision->interval;
        json_array_append_new(list,
                              json_pack("{s:s,s:s,s:s,s:f,s:f,s:f}", "allow", decision->allowance,
                                        "knob", decision->knob, "value", decision->value, "gain",
                                        interval.gain, "low", interval.low, "high", interval.high));
    }
    return list;
}

void section_add_not_allowed(const json_t *result, Buffer *page) {
    if (!count_at(result, "not_allowed"))
        return;
    html_add(page, "<h3>Decisions that were not allowed</h3>");
    html_table(page, "option|decision|>would add");
    EACH_AT (decision, result, "not_allowed")
        html_add(page,
                 "<tr><td><code>--allow %s</code><td><code>%s = %s</code>"
                 "<td class=n>%.3f× (%.3f to %.3f)",
                 text_at(decision, "allow"), text_at(decision, "knob"), text_at(decision, "value"),
                 number_at(decision, "gain"), number_at(decision, "low"),
                 number_at(decision, "high"));
    html_end_table(page);
}
