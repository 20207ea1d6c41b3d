#include "report/offload.h"

#include "report/format.h"
#include "report/text.h"
#include "util/path.h"

#include <stdlib.h>

enum { MOST_SHOWN = 12 };

static const char *const meanings[WASTE_COUNT] = {
    [WASTE_DUPLICATE] = "the same content is copied again",
    [WASTE_ROUND_TRIP] = "it is copied back unchanged",
    [WASTE_REALLOCATION] = "it is allocated anew each time",
    [WASTE_UNUSED_COPY] = "no kernel runs before the copy is gone",
    [WASTE_UNUSED_ALLOCATION] = "no kernel runs while it is allocated",
    [WASTE_WHOLE] = "all of it is moved for a part",
    [WASTE_ELEMENT] = "it maps one element",
    [WASTE_MISSING_MAP] = "nothing maps what it points to, so a GPU would fail",
};

static const char *advice_of(Waste waste) {
    return waste.site->advice[waste.kind] ? waste.site->advice[waste.kind] : meanings[waste.kind];
}

static char *file_of(const TraceSite *site, const char *root) {
    return *site->file == '/' && path_within(root, site->file) ? path_relative(root, site->file)
                                                               : text_copy(site->file);
}

static void add_totals(Buffer *text, const char *label, Totals totals, const char *one,
                       const char *many) {
    buffer_format(text, "  %-17s", label);
    format_add_bytes(text, totals.bytes);
    buffer_format(text, " in %lld %s, %.1f ms\n", totals.count, totals.count == 1 ? one : many,
                  1e3 * totals.seconds);
}

static void add_devices(Buffer *text, const Trace *trace) {
    char *names = strings_join(&trace->devices, ", ");
    buffer_format(
        text, "Device: %s%s\n", names,
        trace_is_on_host(trace)
            ? ", the host's own CPU. Bytes and copies apply to a GPU too; times do not."
            : ". The times are those of submitting each copy and kernel, which may end later.");
    free(names);
}

// Returns why a site was not patched, or "". `reasons` may be NULL.
static const char *reason_for(const Trace *trace, const Strings *reasons, const TraceSite *site) {
    long index = site - trace->sites;
    return reasons && index < reasons->count ? reasons->items[index] : "";
}

// After a patch, a site shows only its most expensive finding. Without a reason to go with it, that
// must also be 1% of all bytes.
static bool remains_notable(const Trace *trace, const Waste *wastes, int index,
                            const char *reason) {
    Waste waste = wastes[index];
    for (int i = 0; i < index; i++)
        if (wastes[i].site == waste.site)
            return false;
    return *reason || waste.kind >= WASTE_ELEMENT ||
           waste.site->wastes[waste.kind].bytes >= site_copies(&trace->sum).bytes / 100;
}

static void add_finding(Buffer *text, Waste waste, const char *reason, const char *root) {
    const TraceSite *site = waste.site;
    char *file = file_of(site, root);
    buffer_format(text, "  %s:%d: %s%s%s: %s", *file ? file : "?", site->line,
                  waste_name(waste.kind), *site->name ? " of " : "", site->name, advice_of(waste));
    free(file);
    if (waste.kind < WASTE_ELEMENT) {
        Totals totals = site->wastes[waste.kind];
        buffer_format(text, " (%lld time%s, ", totals.count, format_plural(totals.count));
        format_add_bytes(text, totals.bytes);
        buffer_format(text, ", %.1f ms)", 1e3 * totals.seconds);
    }
    buffer_add(text, "\n");
    if (*reason)
        buffer_format(text, "      no patch: %s\n", reason);
}

// `reasons` are a patch's, or NULL for a plain trace.
static void add_findings(Buffer *text, const Trace *trace, const Strings *reasons, const char *root,
                         const char *heading) {
    int count, shown = 0;
    Waste *wastes = trace_wastes(trace, &count);
    for (int i = 0; i < count; i++) {
        const char *reason = reason_for(trace, reasons, wastes[i].site);
        if (reasons && !remains_notable(trace, wastes, i, reason))
            continue;
        if (!shown)
            buffer_add(text, heading);
        if (shown < MOST_SHOWN)
            add_finding(text, wastes[i], reason, root);
        shown++;
    }
    if (shown > MOST_SHOWN)
        buffer_format(text, "  and %d more, which --json lists\n", shown - MOST_SHOWN);
    free(wastes);
}

void report_trace(const Trace *trace, const char *root, Buffer *text) {
    add_devices(text, trace);
    add_totals(text, "to the device", trace->sum.to, "copy", "copies");
    add_totals(text, "from the device", trace->sum.from, "copy", "copies");
    if (trace->sum.across.count)
        add_totals(text, "between devices", trace->sum.across, "copy", "copies");
    add_totals(text, "allocated", trace->sum.allocations, "block", "blocks");
    buffer_format(text, "  %-17s%lld, %.1f ms\n", "kernels", trace->sum.kernels.count,
                  1e3 * trace->sum.kernels.seconds);
    size_t size = text->size;
    add_findings(text, trace, NULL, root, "\nFindings, the most expensive first:\n");
    if (text->size == size)
        buffer_add(text, "\nNo waste found.\n");
}

void report_findings(const Trace *trace, const char *root, Buffer *text) {
    add_findings(text, trace, NULL, root, "Waste, the most expensive first:\n");
}

static json_t *totals_object(const TraceSite *site) {
    return json_pack("{s:I,s:I,s:I,s:I,s:f,s:I,s:I,s:f}", "bytes_to_device", site->to.bytes,
                     "bytes_from_device", site->from.bytes, "bytes_between_devices",
                     site->across.bytes, "transfers", site_copies(site).count, "transfer_seconds",
                     site_copies(site).seconds, "allocations", site->allocations.count, "kernels",
                     site->kernels.count, "kernel_seconds", site->kernels.seconds);
}

static json_t *sums_object(const Trace *trace) {
    json_t *object = totals_object(&trace->sum);
    json_object_set_new(object, "peak_device_bytes", json_integer(trace->sum.peak));
    return object;
}

static json_t *with_place(json_t *object, const TraceSite *site, const char *root) {
    char *file = file_of(site, root);
    json_object_update_new(object, json_pack("{s:o,s:i,s:o}", "file", format_string(file), "line",
                                             site->line, "variable", format_string(site->name)));
    free(file);
    return object;
}

static json_t *findings_array(const Trace *trace, const Strings *reasons, const char *root) {
    int count;
    Waste *wastes = trace_wastes(trace, &count);
    json_t *findings = json_array();
    for (int i = 0; i < count; i++) {
        Totals totals = wastes[i].site->wastes[wastes[i].kind];
        const char *reason = reason_for(trace, reasons, wastes[i].site);
        json_t *finding = json_pack(
            "{s:s,s:I,s:I,s:f,s:o,s:o*}", "kind", waste_name(wastes[i].kind), "count", totals.count,
            "bytes", totals.bytes, "seconds", totals.seconds, "detail",
            format_string(advice_of(wastes[i])), "reason", *reason ? format_string(reason) : NULL);
        json_array_append_new(findings, with_place(finding, wastes[i].site, root));
    }
    free(wastes);
    return findings;
}

json_t *report_findings_json(const Trace *trace, const char *root) {
    return findings_array(trace, NULL, root);
}

json_t *report_trace_json(const Trace *trace, const char *root) {
    json_t *object = sums_object(trace), *lines = json_array();
    for (const TraceSite *site = trace->sites; site < trace->sites + trace->count; site++)
        if (site_copies(site).count + site->allocations.count + site->kernels.count)
            json_array_append_new(lines, with_place(totals_object(site), site, root));
    json_object_update_new(
        object, json_pack("{s:o,s:I,s:I,s:o,s:o}", "devices", format_strings(&trace->devices),
                          "events", trace->events, "fallbacks", trace->fallbacks, "findings",
                          findings_array(trace, NULL, root), "lines", lines));
    json_object_set_new(object, "on_host", json_boolean(trace_is_on_host(trace)));
    return object;
}

static void add_list(Buffer *text, const char *heading, const Strings *lines) {
    for (int i = 0; i < lines->count; i++)
        buffer_format(text, "%s  %s\n", i ? "" : heading, lines->items[i]);
}

void report_patch(const Patch *patch, bool tuned, const char *root, Buffer *text) {
    Totals before = site_copies(&patch->before.sum), after = site_copies(&patch->after.sum);
    if (!patch->diff.size) {
        buffer_add(text,
                   tuned ? "No gain found.\n" : "No patch: no change is both safe and better.\n");
    } else if (!tuned) {
        buffer_add(text, "The patch moves ");
        format_add_bytes(text, after.bytes);
        buffer_format(text, " in %lld copies, down from ", after.count);
        format_add_bytes(text, before.bytes);
        buffer_format(text, " in %lld.\nThe device holds at most ", before.count);
        format_add_bytes(text, patch->after.sum.peak);
        buffer_add(text, " at a time; without the patch, ");
        format_add_bytes(text, patch->before.sum.peak);
        buffer_add(text, ".\n");
    }
    if (patch->diff.size)
        buffer_format(text, "%s, and the gain in time is %.2f× (95%%: %.2f to %.2f).\n",
                      patch->compared.status_only ? "Only the exit status was compared"
                                                  : "The output is the same",
                      patch->interval.gain, patch->interval.low, patch->interval.high);
    report_left_out(&patch->compared, text);
    add_devices(text, &patch->before);
    if (patch->obstacle)
        buffer_format(text, "No change can be proved safe: %s\n", patch->obstacle);
    add_list(text, "\nChanges:\n", &patch->changes);
    add_list(text, tuned ? "\nLeft alone:\n" : "\nTried and dropped:\n", &patch->dropped);
    add_findings(text, &patch->after, &patch->reasons, root, "\nFindings that remain:\n");
    if (patch->out_of_time)
        buffer_add(text, "\nThe time ran out; a larger --budget may find more.\n");
    if (patch->diff.size)
        buffer_format(text, "\n%s\n\n%s",
                      patch->applied
                          ? "It is applied; build your program again."
                          : "To make the changes: add --apply, or give this text to patch -p1.",
                      patch->diff.data);
}

static const char *patch_verdict(const Patch *patch, bool tuned) {
    if (tuned)
        return patch->diff.size ? "gain" : "no-gain";
    return patch->diff.size ? "patch" : "no-patch";
}

json_t *report_patch_json(const Patch *patch, bool tuned, const char *root) {
    Interval gain = patch->diff.size ? patch->interval : (Interval){.gain = 1, .low = 1, .high = 1};
    json_t *object = json_pack(
        "{s:s,s:s,s:f,s:f,s:f,s:o,s:o,s:o,s:o,s:b,s:o}", "verdict", patch_verdict(patch, tuned),
        "goal", "time", "gain", gain.gain, "low", gain.low, "high", gain.high, "devices",
        format_strings(&patch->before.devices), "diff", format_string(buffer_text(&patch->diff)),
        "changes", format_strings(&patch->changes), "dropped", format_strings(&patch->dropped),
        "applied", patch->applied, "detail", format_string(patch->obstacle ? patch->obstacle : ""));
    if (tuned)
        json_object_update_new(object, format_search_stats(&patch->search.stats));
    else
        json_object_update_new(object,
                               json_pack("{s:o,s:o,s:o}", "before", sums_object(&patch->before),
                                         "after", sums_object(&patch->after), "findings",
                                         findings_array(&patch->after, &patch->reasons, root)));
    json_object_set_new(object, "on_host", json_boolean(trace_is_on_host(&patch->before)));
    json_object_update_new(object, format_compared(&patch->compared));
    json_object_set_new(object, "measurements", format_rounds(&patch->shown, false));
    if (tuned)
        json_object_set_new(object, "milestones", format_improvements(&patch->search.improvements));
    return object;
}
