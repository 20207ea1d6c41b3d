#include "report/memory.h"

#include "report/format.h"
#include "report/html.h"

static json_t *bytes_or_null(double bytes) {
    return bytes > 0 ? json_integer((json_int_t)bytes) : json_null();
}

static json_t *peaks_object(const Strings *commands, const PeakMemory *peaks) {
    if (peak_memory_greatest(peaks->before) <= 0)
        return json_null();
    json_t *workloads = json_array();
    for (int i = 0; i < commands->count; i++)
        json_array_append_new(workloads,
                              json_pack("{s:o,s:o,s:o}", "run", format_string(commands->items[i]),
                                        "before", bytes_or_null(peaks->before[i]), "after",
                                        bytes_or_null(peaks->after[i])));
    return json_pack("{s:o,s:o,s:o}", "before", bytes_or_null(peak_memory_greatest(peaks->before)),
                     "after", bytes_or_null(peak_memory_greatest(peaks->after)), "workloads",
                     workloads);
}

static json_t *interval_object(Interval interval) {
    if (interval.gain <= 0)
        return json_null();
    return json_pack("{s:f,s:f,s:f}", "gain", interval.gain, "low", interval.low, "high",
                     interval.high);
}

json_t *report_memory_json(const Request *request, const Result *result) {
    const char *setting = result->huge_pages.word;
    return json_pack("{s:o,s:b,s:o,s:s?}", "peak_memory",
                     peaks_object(&request->workloads.commands, &result->peaks), "memory_decisions",
                     result->has_memory_decision, "without_memory_decisions",
                     interval_object(result->without_memory), "huge_pages",
                     *setting ? setting : NULL);
}

static void add_peaks(const json_t *peaks, Buffer *page) {
    html_table(page, "workload|>your build|>with the recipe");
    EACH_AT (workload, peaks, "workloads")
        html_add(page, "<tr><td><code>%s</code><td class=n>%.1f MiB<td class=n>%.1f MiB",
                 text_at(workload, "run"), number_at(workload, "before") / MEBIBYTE,
                 number_at(workload, "after") / MEBIBYTE);
    html_end_table(page);
}

void section_add_memory(const json_t *result, Buffer *page) {
    const json_t *peaks = json_object_get(result, "peak_memory");
    if (number_at(peaks, "after") <= 0)
        return;
    html_add(page, "<h3>Peak memory</h3>");
    add_peaks(peaks, page);
    if (!is_true_at(result, "memory_decisions"))
        return;
    const json_t *without = json_object_get(result, "without_memory_decisions");
    const char *setting = text_at(result, "huge_pages");
    html_add(page, "<p class=note>");
    if (number_at(without, "gain") > 0)
        html_add(page, "Without the memory decisions, the gain is %.3f× (%.3f to %.3f). ",
                 number_at(without, "gain"), number_at(without, "low"), number_at(without, "high"));
    html_add(page, "Transparent huge pages: %s.</p>\n", *setting ? setting : "none");
}
