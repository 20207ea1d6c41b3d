// The page's sections on OpenMP offload.
#include "report/sections.h"

#include "report/format.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_ROWS = 200 };

static double bytes_moved(const json_t *totals) {
    return number_at(totals, "bytes_to_device") + number_at(totals, "bytes_from_device") +
           number_at(totals, "bytes_between_devices");
}

// A saved result may hold any number.
static void add_bytes(Buffer *text, double bytes) {
    format_add_bytes(text, (long long)fmin(fmax(0, bytes), 1e18));
}

static void add_copies(Buffer *text, const json_t *totals) {
    add_bytes(text, bytes_moved(totals));
    buffer_format(text, " in %.0f %s", number_at(totals, "transfers"),
                  number_at(totals, "transfers") == 1 ? "copy" : "copies");
}

static void add_peaks(Buffer *text, const json_t *before, const json_t *after) {
    buffer_add(text, "The device holds at most ");
    add_bytes(text, number_at(after, "peak_device_bytes"));
    buffer_add(text, "; without the patch, ");
    add_bytes(text, number_at(before, "peak_device_bytes"));
    buffer_add(text, ". ");
}

static void add_devices(Buffer *text, const json_t *result) {
    EACH_AT (device, result, "devices")
        buffer_format(text, "%s%s", device_index ? ", " : "Device: ", text_at(device, NULL));
    if (is_true_at(result, "on_host"))
        buffer_add(text, ", the host's own CPU. Bytes and copies apply to a GPU too; times do not");
    if (count_at(result, "devices"))
        buffer_add(text, ". ");
}

static void add_place(const json_t *row, Buffer *page) {
    html_add(page, "<tr><td><code>%s:%.0f</code> <code>%s</code>",
             *text_at(row, "file") ? text_at(row, "file") : "?", number_at(row, "line"),
             text_at(row, "variable"));
}

static void end_table(size_t rows, Buffer *page) {
    html_end_table(page);
    if (rows > MOST_ROWS)
        html_add(page, "<p class=note>And %.0f more, which --json lists.</p>\n",
                 (double)(rows - MOST_ROWS));
}

static void add_findings(const json_t *result, const char *heading, Buffer *page) {
    if (!count_at(result, "findings"))
        return;
    html_add(page, "<h3>%s</h3>", heading);
    html_table(page, "where and what|>times|>bytes");
    EACH_AT (finding, result, "findings") {
        const char *reason = text_at(finding, "reason");
        if (finding_index >= MOST_ROWS)
            break;
        add_place(finding, page);
        html_add(page, "<br><small><b>%s</b>: %s%s%s</small><td class=n>%.0f",
                 text_at(finding, "kind"), text_at(finding, "detail"),
                 *reason ? ". No patch: " : "", reason, number_at(finding, "count"));
        html_bytes(page, number_at(finding, "bytes"));
    }
    end_table(count_at(result, "findings"), page);
}

static void add_lines(const json_t *result, Buffer *page) {
    html_add(page, "<h3>What each line moves</h3>");
    html_table(page, "where|>to the device|>from it|>kernels");
    EACH_AT (line, result, "lines") {
        if (line_index >= MOST_ROWS)
            break;
        add_place(line, page);
        html_bytes(page, number_at(line, "bytes_to_device"));
        html_bytes(page, number_at(line, "bytes_from_device"));
        html_add(page, "<td class=n>%.0f", number_at(line, "kernels"));
    }
    end_table(count_at(result, "lines"), page);
}

void section_trace(const json_t *result, const json_t *recipe, Buffer *page) {
    (void)recipe;
    long findings = (long)count_at(result, "findings");
    Buffer headline = {0}, detail = {0};
    add_copies(&headline, result);
    buffer_format(&headline, findings ? ", with %ld finding%s" : ", and no waste found", findings,
                  format_plural(findings));
    add_devices(&detail, result);
    buffer_format(&detail, "The copies took %.1f ms, and %.0f kernels %.1f ms.",
                  1e3 * number_at(result, "transfer_seconds"), number_at(result, "kernels"),
                  1e3 * number_at(result, "kernel_seconds"));
    section_add_verdict(!findings, headline.data, NULL, detail.data, page);
    add_findings(result, "Findings, the most expensive first", page);
    add_lines(result, page);
    buffer_release(&detail);
    buffer_release(&headline);
}

void section_patch(const json_t *result, const json_t *recipe, Buffer *page) {
    (void)recipe;
    // Only the result of `omp fix` has `before`.
    const json_t *before = json_object_get(result, "before");
    bool patched = *text_at(result, "diff");
    char *gain_text = section_gain_text("", result, "");
    Buffer headline = {0}, detail = {0};
    if (patched && before) {
        add_copies(&headline, json_object_get(result, "after"));
        buffer_add(&headline, ", down from ");
        add_copies(&headline, before);
        buffer_format(&detail, "The gain in time is %.2f× (%.2f to %.2f). ",
                      number_at(result, "gain"), number_at(result, "low"),
                      number_at(result, "high"));
        if (json_object_get(before, "peak_device_bytes"))
            add_peaks(&detail, before, json_object_get(result, "after"));
    } else if (patched) {
        buffer_add(&headline, gain_text);
    } else {
        buffer_add(&headline, before ? "No patch" : "No gain found");
    }
    if (patched)
        buffer_format(&detail, "%s%s", section_output_text(result),
                      is_true_at(result, "applied") ? ", and the patch is applied. "
                                                    : ". The patch is not applied. ");
    add_devices(&detail, result);
    buffer_add(&detail, text_at(result, "detail"));
    section_add_verdict(patched, headline.data, result, detail.data, page);
    section_add_charts(result, "seconds", page);
    section_add_left_out(result, page);
    html_list(page, "Changes", result, "changes");
    html_diff(page, text_at(result, "diff"));
    html_list(page, before ? "Tried and dropped" : "Left alone", result, "dropped");
    add_findings(result, "Findings that remain", page);
    section_add_candidates(result, page);
    buffer_release(&detail);
    buffer_release(&headline);
    free(gain_text);
}
