// Launches a captured kernel under its stock points and some random ones, and prints a line for
// each: its fault or "ok", and its decisions.
//
//   try-rewrites STEM RANDOM_POINTS
#include "opencl/space.h"
#include "util/memory.h"

#include <stdio.h>
#include <stdlib.h>

static bool try_points(DeviceClient *device_client, KernelSetting field, long extra, Error *error) {
    Random random = {1};
    Index seen = {0};
    bool done = true;
    for (long i = 0; done && i < field.stock_count + extra; i++) {
        Point point = i < field.stock_count ? field.stock[i] : (Point){0};
        for (int knob = 0; i >= field.stock_count && knob < field.space->count; knob++)
            if (random_below(&random, 2))
                point_set(&point, knob,
                          random_below(&random, field.space->knobs[knob].values.count));
        if (index_get(&seen, point_hash(&point)) >= 0 || !field.settle(field.self, &point))
            continue;
        index_put(&seen, point_hash(&point), 0);
        Variant variant;
        Fault fault;
        field.make(field.self, &point, &variant);
        done =
            device_client_launch(device_client, &(int){0}, &variant, &(double){0}, &fault, error);
        char *decisions = point_describe(field.space, &point);
        printf("%s: %s\n%s", fault.rejection ? fault.detail : "ok", decisions,
               fault.rejection && variant.source ? variant.source : "");
        free(decisions);
        variant_release(&variant);
    }
    index_release(&seen);
    return done;
}

int main(int argc, char **argv) {
    bool steady[MOST_ARGUMENTS];
    for (int i = 0; i < MOST_ARGUMENTS; i++)
        steady[i] = true;
    Devices devices = {0};
    Capture capture = {0};
    KernelAnalysis kernel_analysis = {0};
    DeviceClient device_client = {&capture, .float_bytes = kernel_analysis.float_bytes};
    KernelSpace menu = {&kernel_analysis, &device_client, steady};
    Error error = {.message = "usage: try-rewrites STEM RANDOM_POINTS"};
    Fault fault = {0};
    bool done =
        argc == 3 && devices_find(&devices, &error) && capture_read(argv[1], &capture, &error);
    device_client.device = devices.items;
    done = done && kernel_analysis_read(&capture, device_client.device, &kernel_analysis, &error) &&
           device_client_open(&device_client, &fault, &error) && !fault.rejection &&
           try_points(&device_client, kernel_space_make(&menu), strtol(argv[2], NULL, 10), &error);
    if (!done)
        fprintf(stderr, "%s\n", fault.rejection ? fault.detail : error.message);
    kernel_space_release(&menu);
    device_client_close(&device_client);
    kernel_analysis_release(&kernel_analysis);
    capture_release(&capture);
    devices_release(&devices);
    return !done;
}
