// Launches a captured kernel under its presets and some random ones, and prints a line for
// each: its fault or "ok", and its decisions.
//
//   try-rewrites STEM RANDOM_POINTS
//   try-rewrites STEM -- DECISION…
//
// The second form adds the variants with these decisions to the recipe instead.
#include "opencl/kernel/read.h"
#include "opencl/space.h"
#include "recipe/kernels.h"
#include "util/memory.h"

#include <stdio.h>
#include <stdlib.h>

static bool try_points(DeviceClient *client, KernelSetting setting, long extra, Error *error) {
    Random random = {1};
    Index seen = {0};
    bool done = true;
    for (long i = 0; done && i < setting.preset_count + extra; i++) {
        Point point = i < setting.preset_count ? setting.presets[i] : (Point){0};
        for (int knob = 0; i >= setting.preset_count && knob < setting.space->count; knob++)
            if (random_below(&random, 2))
                point_set(&point, knob,
                          random_below(&random, setting.space->knobs[knob].values.count));
        if (index_get(&seen, point_hash(&point)) >= 0 || !setting.settle(setting.self, &point))
            continue;
        index_put(&seen, point_hash(&point), 0);
        Variant variant;
        Fault fault;
        setting.make(setting.self, &point, &variant);
        done = device_client_launch(client, &(int){0}, &variant, &(double){0}, &fault, error);
        char *decisions = point_describe(setting.space, &point);
        printf("%s: %s\n%s", fault.rejection ? fault.detail : "ok", decisions,
               fault.rejection && variant.source ? variant.source : "");
        free(decisions);
        variant_release(&variant);
    }
    index_release(&seen);
    return done;
}

static bool add_to_recipe(KernelSpace *space, char *const *words, Error *error) {
    const Capture *capture = space->client->capture;
    TunedKernel entry = {.kernel = text_copy(capture->kernel),
                         .device = text_copy(capture->device),
                         .program = capture->program,
                         .launch = capture->range};
    for (; *words; words++)
        strings_add(&entry.decisions, *words);
    if (space->analysis->guards.size)
        entry.macros = text_copy(space->analysis->guards.data);
    space->previous = &entry.decisions;
    KernelSetting setting = kernel_space_make(space);
    setting.make(setting.self, setting.earlier, &entry.variant);
    kernel_space_generalise(space, setting.earlier, &entry.general);
    Kernels kernels;
    kernels_load(RECIPE_FOLDER, &kernels, error);
    kernels_put(&kernels, &entry);
    bool saved = kernels_save(&kernels, RECIPE_FOLDER, error);
    kernels_release(&kernels);
    return saved;
}

int main(int argc, char **argv) {
    bool steady[MOST_ARGUMENTS];
    for (int i = 0; i < MOST_ARGUMENTS; i++)
        steady[i] = true;
    Devices devices = {0};
    Capture capture = {0};
    KernelAnalysis analysis = {0};
    DeviceClient client = {.capture = &capture, .float_bytes = analysis.float_bytes};
    KernelSpace space = {.analysis = &analysis, .client = &client, .steady = steady};
    Error error = {.message = "usage: try-rewrites STEM RANDOM_POINTS"};
    Fault fault = {0};
    bool done = argc >= 3;
    if (done)
        done = devices_find(&devices, &error);
    if (done)
        done = capture_read(argv[1], &capture, &error);
    client.device = devices.items;
    space.has_offsets = capture.offset[0] > 0;
    if (done)
        done = kernel_read(&capture, client.device, &analysis, &error);
    if (done)
        done = device_client_open(&client, &fault, &error) && !fault.rejection;
    if (done && argc > 3)
        done = add_to_recipe(&space, argv + 3, &error);
    else if (done)
        done = try_points(&client, kernel_space_make(&space), strtol(argv[2], NULL, 10), &error);
    if (!done)
        fprintf(stderr, "%s\n", fault.rejection ? fault.detail : error.message);
    kernel_space_release(&space);
    device_client_close(&client);
    kernel_analysis_release(&analysis);
    capture_release(&capture);
    devices_release(&devices);
    return !done;
}
