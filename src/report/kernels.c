#include "report/kernels.h"

#include "base/file.h"
#include "base/path.h"
#include "report/cells.h"
#include "report/html.h"
#include "report/text.h"

#include <stdlib.h>
#include <string.h>

static void add_figure(Figure figure, const char *word, Buffer *text) {
    report_ratio(text, figure.gain, figure.low, figure.high, word);
}

static void add_verdict(const Harvest *harvest, Buffer *text) {
    if (harvest->basis == BASIS_NONE) {
        buffer_format(text, "No gain found%s%s\n",
                      *harvest->detail ? ": some kernels are faster alone, but " : ".",
                      harvest->detail);
    } else if (harvest->basis == BASIS_REPLAY) {
        add_figure(harvest->replay, " faster", text);
        buffer_add(text, harvest->results ? " than the first configuration, same results\n"
                                          : " in replayed launches, same results. The application "
                                            "does not use that device.\n");
    } else {
        buffer_add(text, "The whole application is ");
        add_figure(harvest->application,
                   harvest->basis == BASIS_APPLICATION ? " faster"
                                                       : " as fast, which is no measurable change",
                   text);
        buffer_add(text, ", and its kernels ");
        add_figure(harvest->kernels, " as fast", text);
        buffer_format(text, "; %s\n", report_sameness(&harvest->compared));
    }
}

static void add_showcase(const Harvest *harvest, const Showcase *showcase, Buffer *text) {
    buffer_format(text, "  %3.0f%%  %s, %s%s%s: ", 100 * showcase->share, showcase->kernel,
                  showcase->launch, harvest->devices.count > 1 ? ", on " : "",
                  harvest->devices.count > 1 ? showcase->device : "");
    if (showcase->obstacle)
        buffer_format(text, "left alone, since %s", showcase->obstacle);
    else if (showcase->figure.gain == 0)
        buffer_add(text, "no gain");
    else
        add_figure(showcase->figure, "", text);
    for (int i = 0; i < showcase->decisions.count; i++)
        buffer_format(text, "%s%s", i ? ", " : " with ", showcase->decisions.items[i]);
    buffer_add(text, "\n");
}

static void add_crossings(const Harvest *harvest, Buffer *text) {
    buffer_add(text, "Each device's winner, on each device:\n");
    for (int i = 0; i < harvest->devices.count; i++)
        buffer_format(text, "  %c  %s\n", 'A' + i % 26, harvest->devices.items[i]);
    for (const Showcase *showcase = harvest->items; showcase < harvest->items + harvest->count;
         showcase++) {
        for (int i = 0; showcase->elsewhere && i < harvest->devices.count; i++) {
            if (showcase->elsewhere[i] > 0)
                buffer_format(text, "  on %c %6.2f×", 'A' + i % 26, showcase->elsewhere[i]);
            else
                buffer_format(text, "  on %c   fails", 'A' + i % 26);
        }
        if (showcase->elsewhere)
            buffer_format(text, "  %s, tuned for %c\n", showcase->kernel,
                          'A' + strings_find(&harvest->devices, showcase->device) % 26);
    }
}

void report_harvest(const Commission *commission, const Harvest *harvest, Buffer *text) {
    add_verdict(harvest, text);
    for (int i = 0; i < harvest->count; i++)
        add_showcase(harvest, &harvest->items[i], text);
    if (harvest->others)
        buffer_format(text, "  %3.0f%%  %d smaller kind%s of launch: not tuned\n",
                      100 * harvest->others_share, harvest->others,
                      harvest->others == 1 ? "" : "s");
    if (harvest->devices.count > 1 && harvest->replay.gain > 0)
        add_crossings(harvest, text);
    report_left_out(&harvest->compared, text);
    report_tally(&harvest->tally, text);
    if (harvest->results) {
        buffer_format(text, "All that was tried is in %s.\n", harvest->results);
    } else if (harvest->basis) {
        char *folder = path_relative(commission->root, commission->recipe);
        Buffer option = {0};
        buffer_add(&option, "honecc cl run");
        if (!text_equal(folder, RECIPE_FOLDER)) {
            buffer_add(&option, " --recipe");
            buffer_add_word(&option, folder);
        }
        buffer_format(text,
                      "The recipe is in %s/; commit it, see it with `honecc explain`, and run "
                      "with:\n  %s -- %s\n",
                      folder, option.data, commission->workloads.commands.items[0]);
        buffer_release(&option);
        free(folder);
    }
}

static json_t *figure_object(Figure figure) {
    return figure.gain > 0 ? json_pack("{s:f,s:o,s:o}", "gain", figure.gain, "low",
                                       cells_figure(figure.low), "high", cells_figure(figure.high))
                           : json_null();
}

static json_t *showcase_object(const Harvest *harvest, const Showcase *showcase) {
    json_t *elsewhere = json_object();
    for (int i = 0; showcase->elsewhere && i < harvest->devices.count; i++)
        json_object_set_new(elsewhere, harvest->devices.items[i],
                            cells_figure(showcase->elsewhere[i]));
    return json_pack(
        "{s:s,s:s,s:s,s:f,s:o,s:o,s:o,s:o,s:o,s:o}", "kernel", showcase->kernel, "launch",
        showcase->launch, "device", showcase->device, "share", showcase->share, "left_alone",
        showcase->obstacle ? cells_string(showcase->obstacle) : json_null(), "replay",
        figure_object(showcase->figure), "decisions", cells_strings(&showcase->decisions),
        "on_devices", elsewhere, "milestones", cells_milestones(&showcase->milestones),
        "measurements", cells_rounds(&showcase->shown, false));
}

json_t *report_harvest_json(const Harvest *harvest) {
    static const char *const bases[] = {NULL, "application", "kernel_time", "replay"};
    Figure figure = harvest_figure(harvest);
    json_t *kernels = json_array();
    for (int i = 0; i < harvest->count; i++)
        json_array_append_new(kernels, showcase_object(harvest, &harvest->items[i]));
    json_t *object = json_pack(
        "{s:s,s:s,s:f,s:f,s:f,s:s?,s:o,s:o,s:o,s:o,s:o,s:o}", "verdict",
        harvest->basis ? "gain" : "no-gain", "goal", goal_names[GOAL_TIME], "gain", figure.gain,
        "low", figure.low, "high", figure.high, "basis", bases[harvest->basis], "application",
        figure_object(harvest->application), "kernel_time", figure_object(harvest->kernels),
        "replay", figure_object(harvest->replay), "detail", cells_string(harvest->detail),
        "kernels", kernels, "results",
        harvest->results ? cells_string(harvest->results) : json_null());
    json_object_update_new(object, cells_tally(&harvest->tally));
    json_object_update_new(object, cells_compared(&harvest->compared));
    json_object_set_new(object, "measurements", cells_rounds(&harvest->shown, false));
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
    cells_print(json_pack("{s:O}", "devices", devices->listing), 6, text);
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
        add_figure((Figure){entry->gain, entry->low, entry->high}, " faster", text);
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
                            cells_strings(&entry->decisions), "replay",
                            figure_object((Figure){entry->gain, entry->low, entry->high}), "diff",
                            cells_string(diff)));
        free(diff);
    }
    return list;
}
