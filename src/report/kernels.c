#include "report/kernels.h"

#include "report/calls.h"
#include "report/format.h"
#include "report/html.h"
#include "report/text.h"
#include "util/file.h"
#include "util/path.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_DECISIONS_SHOWN = 4 };

static Interval interval_of(const TunedKernel *entry) {
    return (Interval){.gain = entry->gain, .low = entry->low, .high = entry->high};
}

static void add_verdict(const ClResult *result, Buffer *text) {
    if (result->basis == BASIS_NONE) {
        buffer_format(text, "No gain found%s%s\n",
                      *result->detail ? ": some kernels are faster alone, but " : ".",
                      result->detail);
    } else if (result->basis == BASIS_REPLAY) {
        report_ratio(text, result->replay, " faster");
        buffer_add(text, result->results ? " than the first configuration, same results\n"
                                         : " in replayed launches, same results. The application "
                                           "does not use that device.\n");
    } else {
        buffer_add(text, "The whole application is ");
        report_ratio(text, result->application,
                     result->basis == BASIS_APPLICATION
                         ? " faster"
                         : " as fast, which is no measurable change");
        buffer_add(text, ", and its kernels ");
        report_ratio(text, result->kernels, " as fast");
        buffer_format(text, "; %s\n", report_output_check(&result->compared));
    }
}

static void add_decisions(const Strings *decisions, int most, Buffer *text) {
    for (int i = 0; i < decisions->count && i < most; i++)
        buffer_format(text, "%s%s", i ? ", " : " with ", decisions->items[i]);
    if (decisions->count > most)
        buffer_format(text, ", and %d more", decisions->count - most);
}

static void add_kernel_result(const ClResult *result, const KernelResult *kernel, Buffer *text) {
    buffer_format(text, "  %3.0f%%  %s, %s", 100 * kernel->share, kernel->kernel, kernel->launch);
    if (result->devices.count > 1)
        buffer_format(text, ", on %s", kernel->device);
    buffer_add(text, ": ");
    if (kernel->obstacle)
        buffer_format(text, "left alone, since %s", kernel->obstacle);
    else if (kernel->interval.gain == 0)
        buffer_add(text, "no gain");
    else
        report_ratio(text, kernel->interval, "");
    // Without a recipe, `explain` cannot list the decisions that this line would leave out.
    bool has_recipe = !result->results && result->basis != BASIS_NONE;
    add_decisions(&kernel->decisions, has_recipe ? MOST_DECISIONS_SHOWN : INT_MAX, text);
    buffer_add(text, "\n");
    if (kernel->restriction)
        buffer_format(text, "        %s\n", kernel->restriction);
}

static void add_device_gains(const ClResult *result, Buffer *text) {
    buffer_add(text, "Each device's winner, on each device:\n");
    for (int i = 0; i < result->devices.count; i++)
        buffer_format(text, "  %c  %s\n", 'A' + i % 26, result->devices.items[i]);
    for (const KernelResult *kernel = result->items; kernel < result->items + result->count;
         kernel++) {
        if (!kernel->device_gains)
            continue;
        for (int i = 0; i < result->devices.count; i++) {
            if (kernel->device_gains[i] > 0)
                buffer_format(text, "  on %c %6.2f×", 'A' + i % 26, kernel->device_gains[i]);
            else
                buffer_format(text, "  on %c   fails", 'A' + i % 26);
        }
        buffer_format(text, "  %s, tuned for %c\n", kernel->kernel,
                      'A' + strings_find(&result->devices, kernel->device) % 26);
    }
}

void report_cl_result(const ClOptions *options, const ClResult *result, Buffer *text) {
    add_verdict(result, text);
    for (int i = 0; i < result->count; i++)
        add_kernel_result(result, &result->items[i], text);
    if (result->others)
        buffer_format(text, "  %3.0f%%  %d smaller kind%s of launch: not tuned%s\n",
                      100 * result->others_share, result->others, format_plural(result->others),
                      result->is_cut_short ? " in this --budget" : "");
    if (result->devices.count > 1 && result->replay.gain > 0)
        add_device_gains(result, text);
    if (result->calls.seconds > 0)
        report_calls(&result->calls, options->root, text);
    report_left_out(&result->compared, text);
    SearchStats stats = cl_result_search_stats(result);
    report_search_stats(&stats, text);
    if (result->results) {
        buffer_format(text, "Every configuration that was tried is in %s.\n", result->results);
    } else if (result->basis) {
        char *folder = path_relative(options->root, options->recipe);
        Buffer option = {0};
        buffer_add(&option, "honecc cl run");
        if (!text_equal(folder, RECIPE_FOLDER)) {
            buffer_add(&option, " --recipe");
            buffer_add_word(&option, folder);
        }
        buffer_format(text,
                      "The recipe is in %s/; commit it, see it with `honecc explain`, and run "
                      "with:\n  %s -- %s\n",
                      folder, option.data, options->workloads.commands.items[0]);
        buffer_release(&option);
        free(folder);
    }
}

static json_t *interval_object(Interval interval) {
    if (interval.gain <= 0)
        return json_null();
    return json_pack("{s:f,s:o,s:o}", "gain", interval.gain, "low", format_figure(interval.low),
                     "high", format_figure(interval.high));
}

static json_t *kernel_result_object(const ClResult *result, const KernelResult *kernel) {
    json_t *device_gains = json_object();
    for (int i = 0; kernel->device_gains && i < result->devices.count; i++)
        json_object_set_new(device_gains, result->devices.items[i],
                            format_figure(kernel->device_gains[i]));
    return json_pack("{s:s,s:s,s:s,s:f,s:o,s:o,s:o,s:o,s:o,s:o,s:s?}", "kernel", kernel->kernel,
                     "launch", kernel->launch, "device", kernel->device, "share", kernel->share,
                     "left_alone", kernel->obstacle ? format_string(kernel->obstacle) : json_null(),
                     "replay", interval_object(kernel->interval), "decisions",
                     format_strings(&kernel->decisions), "on_devices", device_gains, "milestones",
                     format_improvements(&kernel->search.improvements), "measurements",
                     format_rounds(&kernel->shown, false), "restriction", kernel->restriction);
}

json_t *report_cl_result_json(const ClResult *result, const char *root) {
    static const char *const bases[] = {
        [BASIS_NONE] = NULL,
        [BASIS_APPLICATION] = "application",
        [BASIS_KERNELS] = "kernel_time",
        [BASIS_REPLAY] = "replay",
    };
    Interval interval = cl_result_interval(result);
    json_t *kernels = json_array();
    for (int i = 0; i < result->count; i++)
        json_array_append_new(kernels, kernel_result_object(result, &result->items[i]));
    json_t *object =
        json_pack("{s:s,s:s,s:f,s:f,s:f,s:s?,s:o,s:o,s:o,s:o,s:o,s:o}", "verdict",
                  result->basis ? "gain" : "no-gain", "goal", "time", "gain", interval.gain, "low",
                  interval.low, "high", interval.high, "basis", bases[result->basis], "application",
                  interval_object(result->application), "kernel_time",
                  interval_object(result->kernels), "replay", interval_object(result->replay),
                  "detail", format_string(result->detail), "kernels", kernels, "results",
                  result->results ? format_string(result->results) : json_null());
    SearchStats stats = cl_result_search_stats(result);
    json_object_update_new(object, format_search_stats(&stats));
    json_object_update_new(object, format_compared(&result->compared));
    json_object_set_new(object, "measurements", format_rounds(&result->shown, false));
    json_object_set_new(object, "trace",
                        result->calls.seconds > 0 ? report_calls_json(&result->calls, root)
                                                  : json_null());
    return object;
}

void report_devices(const Devices *devices, Buffer *text) {
    for (const Device *device = devices->items; device < devices->items + devices->count;
         device++) {
        const json_t *about = json_array_get(devices->listing, (size_t)device->index);
        buffer_format(text,
                      "%d  %s\n   %s of %s, OpenCL %.1f, %.0f compute units, %simages\n"
                      "   memory: %.0f MiB global, at most %.0f MiB a buffer; %zu KiB local, %zu "
                      "KiB constant\n"
                      "   groups: up to %zu items, and %zu×%zu×%zu by dimension\n",
                      device->index, device->name,
                      json_string_value(json_object_get(about, "type")),
                      json_string_value(json_object_get(about, "platform")),
                      device->version / 100.0, number_at(about, "compute_units"),
                      device->images ? "" : "no ", number_at(about, "global_memory") / (1 << 20),
                      number_at(about, "largest_buffer") / (1 << 20), device->local_memory >> 10,
                      device->constant_memory >> 10, device->largest_group,
                      device->largest_sides[0], device->largest_sides[1], device->largest_sides[2]);
    }
}

void report_devices_json(const Devices *devices, Buffer *text) {
    format_print(json_pack("{s:O}", "devices", devices->listing), 6, text);
}

// Returns the diff of the kernel's source, or "" if there is none. The caller frees it.
static char *diff_of(const TunedKernel *entry) {
    Error ignored;
    char *folder = entry->plain && entry->variant.source ? folder_make_temporary(&ignored) : NULL;
    if (!folder)
        return text_copy("");
    char *before = path_join(folder, "before"), *after = path_join(folder, "after");
    char *const argv[] = {"diff",    "-u",    "--label", "yours, with its macros expanded",
                          "--label", "tuned", before,    after,
                          NULL};
    Buffer diff = {0};
    if (file_write(before, entry->plain, strlen(entry->plain), &ignored) &&
        file_write(after, entry->variant.source, strlen(entry->variant.source), &ignored))
        process_capture(&(Job){argv}, &(Outcome){0}, &diff, &ignored);
    file_remove(folder);
    free(after);
    free(before);
    free(folder);
    return buffer_take(&diff);
}

void report_kernels(const Kernels *kernels, Buffer *text) {
    for (const TunedKernel *entry = kernels->items; entry < kernels->items + kernels->count;
         entry++) {
        char *asked = range_describe(&entry->launch);
        char *tuned = range_describe(&entry->variant.range);
        char *diff = diff_of(entry);
        buffer_format(text, "%skernel %s on %s: ", text->size ? "\n" : "", entry->kernel,
                      entry->device);
        report_ratio(text, interval_of(entry), " faster");
        buffer_format(text, "\n  a launch of %s becomes one of %s\n", asked, tuned);
        for (int i = 0; i < entry->decisions.count; i++)
            buffer_format(text, "  %s\n", entry->decisions.items[i]);
        buffer_add(text, diff);
        free(diff);
        free(tuned);
        free(asked);
    }
}

json_t *report_kernels_array(const Kernels *kernels) {
    json_t *list = json_array();
    for (const TunedKernel *entry = kernels->items; entry < kernels->items + kernels->count;
         entry++) {
        char *diff = diff_of(entry);
        json_array_append_new(
            list, json_pack("{s:s,s:s,s:o,s:o,s:o,s:o,s:o}", "kernel", entry->kernel, "device",
                            entry->device, "launch", range_json(&entry->launch), "tuned_launch",
                            range_json(&entry->variant.range), "decisions",
                            format_strings(&entry->decisions), "replay",
                            interval_object(interval_of(entry)), "diff", format_string(diff)));
        free(diff);
    }
    return list;
}
