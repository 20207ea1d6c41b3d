#include "report/kernels.h"

#include "report/format.h"
#include "report/html.h"
#include "report/text.h"
#include "util/file.h"
#include "util/path.h"

#include <stdlib.h>
#include <string.h>

static void add_figure(ClInterval figure, const char *word, Buffer *text) {
    report_ratio(text, figure.gain, figure.low, figure.high, word);
}

static void add_verdict(const ClResult *result, Buffer *text) {
    if (result->basis == BASIS_NONE) {
        buffer_format(text, "No gain found%s%s\n",
                      *result->detail ? ": some kernels are faster alone, but " : ".",
                      result->detail);
    } else if (result->basis == BASIS_REPLAY) {
        add_figure(result->replay, " faster", text);
        buffer_add(text, result->results ? " than the first configuration, same results\n"
                                         : " in replayed launches, same results. The application "
                                           "does not use that device.\n");
    } else {
        buffer_add(text, "The whole application is ");
        add_figure(result->application,
                   result->basis == BASIS_APPLICATION ? " faster"
                                                      : " as fast, which is no measurable change",
                   text);
        buffer_add(text, ", and its kernels ");
        add_figure(result->kernels, " as fast", text);
        buffer_format(text, "; %s\n", report_sameness(&result->compared));
    }
}

static void add_kernel_result(const ClResult *result, const KernelResult *kernel_result,
                              Buffer *text) {
    buffer_format(text, "  %3.0f%%  %s, %s%s%s: ", 100 * kernel_result->share,
                  kernel_result->kernel, kernel_result->launch,
                  result->devices.count > 1 ? ", on " : "",
                  result->devices.count > 1 ? kernel_result->device : "");
    if (kernel_result->obstacle)
        buffer_format(text, "left alone, since %s", kernel_result->obstacle);
    else if (kernel_result->figure.gain == 0)
        buffer_add(text, "no gain");
    else
        add_figure(kernel_result->figure, "", text);
    for (int i = 0; i < kernel_result->decisions.count; i++)
        buffer_format(text, "%s%s", i ? ", " : " with ", kernel_result->decisions.items[i]);
    buffer_add(text, "\n");
}

static void add_crossings(const ClResult *result, Buffer *text) {
    buffer_add(text, "Each device's winner, on each device:\n");
    for (int i = 0; i < result->devices.count; i++)
        buffer_format(text, "  %c  %s\n", 'A' + i % 26, result->devices.items[i]);
    for (const KernelResult *kernel_result = result->items;
         kernel_result < result->items + result->count; kernel_result++) {
        for (int i = 0; kernel_result->elsewhere && i < result->devices.count; i++) {
            if (kernel_result->elsewhere[i] > 0)
                buffer_format(text, "  on %c %6.2f×", 'A' + i % 26, kernel_result->elsewhere[i]);
            else
                buffer_format(text, "  on %c   fails", 'A' + i % 26);
        }
        if (kernel_result->elsewhere)
            buffer_format(text, "  %s, tuned for %c\n", kernel_result->kernel,
                          'A' + strings_find(&result->devices, kernel_result->device) % 26);
    }
}

void report_cl_result(const ClOptions *cl_options, const ClResult *result, Buffer *text) {
    add_verdict(result, text);
    for (int i = 0; i < result->count; i++)
        add_kernel_result(result, &result->items[i], text);
    if (result->others)
        buffer_format(text, "  %3.0f%%  %d smaller kind%s of launch: not tuned\n",
                      100 * result->others_share, result->others, result->others == 1 ? "" : "s");
    if (result->devices.count > 1 && result->replay.gain > 0)
        add_crossings(result, text);
    report_left_out(&result->compared, text);
    report_search_stats(&result->search_stats, text);
    if (result->results) {
        buffer_format(text, "All that was tried is in %s.\n", result->results);
    } else if (result->basis) {
        char *folder = path_relative(cl_options->root, cl_options->recipe);
        Buffer option = {0};
        buffer_add(&option, "honecc cl run");
        if (!text_equal(folder, RECIPE_FOLDER)) {
            buffer_add(&option, " --recipe");
            buffer_add_word(&option, folder);
        }
        buffer_format(text,
                      "The recipe is in %s/; commit it, see it with `honecc explain`, and run "
                      "with:\n  %s -- %s\n",
                      folder, option.data, cl_options->workloads.commands.items[0]);
        buffer_release(&option);
        free(folder);
    }
}

static json_t *figure_object(ClInterval figure) {
    return figure.gain > 0
               ? json_pack("{s:f,s:o,s:o}", "gain", figure.gain, "low", format_figure(figure.low),
                           "high", format_figure(figure.high))
               : json_null();
}

static json_t *kernel_result_object(const ClResult *result, const KernelResult *kernel_result) {
    json_t *elsewhere = json_object();
    for (int i = 0; kernel_result->elsewhere && i < result->devices.count; i++)
        json_object_set_new(elsewhere, result->devices.items[i],
                            format_figure(kernel_result->elsewhere[i]));
    return json_pack("{s:s,s:s,s:s,s:f,s:o,s:o,s:o,s:o,s:o,s:o}", "kernel", kernel_result->kernel,
                     "launch", kernel_result->launch, "device", kernel_result->device, "share",
                     kernel_result->share, "left_alone",
                     kernel_result->obstacle ? format_string(kernel_result->obstacle) : json_null(),
                     "replay", figure_object(kernel_result->figure), "decisions",
                     format_strings(&kernel_result->decisions), "on_devices", elsewhere,
                     "milestones", format_improvements(&kernel_result->improvements),
                     "measurements", format_rounds(&kernel_result->shown, false));
}

json_t *report_cl_result_json(const ClResult *result) {
    static const char *const bases[] = {NULL, "application", "kernel_time", "replay"};
    ClInterval figure = cl_result_interval(result);
    json_t *kernels = json_array();
    for (int i = 0; i < result->count; i++)
        json_array_append_new(kernels, kernel_result_object(result, &result->items[i]));
    json_t *object = json_pack(
        "{s:s,s:s,s:f,s:f,s:f,s:s?,s:o,s:o,s:o,s:o,s:o,s:o}", "verdict",
        result->basis ? "gain" : "no-gain", "goal", goal_names[GOAL_TIME], "gain", figure.gain,
        "low", figure.low, "high", figure.high, "basis", bases[result->basis], "application",
        figure_object(result->application), "kernel_time", figure_object(result->kernels), "replay",
        figure_object(result->replay), "detail", format_string(result->detail), "kernels", kernels,
        "results", result->results ? format_string(result->results) : json_null());
    json_object_update_new(object, format_search_stats(&result->search_stats));
    json_object_update_new(object, format_compared(&result->compared));
    json_object_set_new(object, "measurements", format_rounds(&result->shown, false));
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
                      "   groups: up to %zu items, and %zu×%zu×%zu along the sides\n",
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

// The caller frees it.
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
        char *asked = range_describe(&entry->launch),
             *tuned = range_describe(&entry->variant.range), *diff = diff_of(entry);
        buffer_format(text, "%skernel %s on %s: ", text->size ? "\n" : "", entry->kernel,
                      entry->device);
        add_figure((ClInterval){entry->gain, entry->low, entry->high}, " faster", text);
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
                            figure_object((ClInterval){entry->gain, entry->low, entry->high}),
                            "diff", format_string(diff)));
        free(diff);
    }
    return list;
}
