#include "report/time_split.h"

#include "report/format.h"
#include "report/html.h"

#include <stdio.h>
#include <stdlib.h>

static bool aims_at_speed(const Request *request) {
    return request->goal->class == &speed_class;
}

// A metric may cover only a part of the run, so the whole run says nothing of what can be gained.
static char *warning_of(const Request *request, const TimeSplit *split) {
    if (!aims_at_speed(request) || request->workloads.metric.text)
        return NULL;
    return time_split_warning(split);
}

void report_time_split(const Request *request, const TimeSplit *split, Buffer *text) {
    if (!split->known || !aims_at_speed(request))
        return;
    buffer_add(text, "Your own build's time: ");
    time_split_describe(split, text);
    buffer_add(text, "\n");
    char *warning = warning_of(request, split);
    if (warning)
        buffer_format(text, "  %s\n", warning);
    free(warning);
}

static json_t *libraries_array(const TimeSplit *split) {
    json_t *list = json_array();
    for (int i = 0; i < split->library_count; i++)
        json_array_append_new(list, json_pack("{s:o,s:f}", "name",
                                              format_string(split->libraries[i].name), "share",
                                              split->libraries[i].share));
    return list;
}

json_t *report_time_split_json(const Request *request, const TimeSplit *split) {
    if (!split->known)
        return json_null();
    json_t *object = json_object();
    for (TimePart part = 0; part < TIME_PART_COUNT; part++) {
        bool is_known = split->sampled || !time_part_needs_samples(part);
        json_object_set_new(object, time_part_key(part),
                            is_known ? json_real(split->shares[part]) : json_null());
    }
    json_object_set_new(object, "sampled", json_boolean(split->sampled));
    json_object_set_new(object, "largest_libraries", libraries_array(split));
    json_object_set_new(object, "page_faults", json_integer(split->page_faults));
    json_object_set_new(object, "out_of_reach", json_real(time_split_out_of_reach(split)));
    char *warning = warning_of(request, split);
    json_object_set_new(object, "warning", warning ? json_string(warning) : json_null());
    free(warning);
    return object;
}

static void add_part(const json_t *split, TimePart part, Buffer *page) {
    double share = number_at(split, time_part_key(part));
    if (share <= 0 && part != TIME_PROGRAM)
        return;
    html_add(page, "<tr><td>%s", time_part_label(part, is_true_at(split, "sampled")));
    if (part == TIME_LIBRARIES) {
        EACH_AT (library, split, "largest_libraries")
            html_add(page, "<br><small>%s %.0f%%</small>", text_at(library, "name"),
                     100 * number_at(library, "share"));
    }
    if (part == TIME_KERNEL)
        html_add(page, "<br><small>%.0f page faults</small>", number_at(split, "page_faults"));
    char label[32];
    snprintf(label, sizeof label, "%.0f%%", 100 * share);
    html_bar(page, share, label);
}

void report_time_split_html(const json_t *result, Buffer *page) {
    const json_t *split = json_object_get(result, "time_split");
    if (!json_is_object(split))
        return;
    html_add(page, "<h3>Where the time goes</h3>");
    if (*text_at(split, "warning"))
        html_add(page, "<p>%s</p>\n", text_at(split, "warning"));
    html_table(page, "part|share of your own build's time");
    for (TimePart part = 0; part < TIME_PART_COUNT; part++)
        add_part(split, part, page);
    html_end_table(page);
}
