#include "opencl/options.h"

#include <stdlib.h>
#include <strings.h>

bool cl_options_devices(const ClOptions *options, const Devices *devices, const Device **chosen,
                        int *count, Error *error) {
    *count = 0;
    if (!options->device)
        return true;
    if (strcasecmp(options->device, "all") != 0) {
        chosen[0] = devices_pick(devices, options->device, error);
        *count = 1;
        return chosen[0] != NULL;
    }
    // Of several devices with one name, only the first is tuned for.
    for (int i = 0; i < devices->count; i++)
        if (devices_named(devices, devices->items[i].name) == &devices->items[i])
            chosen[(*count)++] = &devices->items[i];
    return true;
}

void kernel_result_fill(KernelResult *result, const KernelSubject *kernel) {
    const History *history = &kernel->search.history;
    const Point *point = &history->trials[kernel->winner].point;
    result->interval = kernel->comparison.interval;
    result->shown = kernel->comparison.shown;
    result->search = search_summary(&kernel->search, kernel->search.started);
    for (const Choice *choice = point->choices; choice < point->choices + point->count; choice++) {
        const Knob *knob = &history->space->knobs[choice->knob];
        strings_adopt(&result->decisions,
                      text_format("%s=%s", knob->name, knob->values.items[choice->value]));
    }
}

Interval cl_result_interval(const ClResult *result) {
    const Interval intervals[] = {[BASIS_NONE] = {.gain = 1, .low = 1, .high = 1},
                                  [BASIS_APPLICATION] = result->application,
                                  [BASIS_KERNELS] = result->kernels,
                                  [BASIS_REPLAY] = result->replay};
    return intervals[result->basis];
}

SearchStats cl_result_search_stats(const ClResult *result) {
    SearchStats sum = {0};
    for (int i = 0; i < result->count; i++)
        search_stats_add(&sum, &result->items[i].search.stats);
    return sum;
}

void cl_result_release(ClResult *result) {
    for (KernelResult *kernel = result->items; kernel < result->items + result->count; kernel++) {
        free(kernel->kernel);
        free(kernel->launch);
        free(kernel->device);
        free(kernel->obstacle);
        free(kernel->restriction);
        free(kernel->device_gains);
        search_summary_release(&kernel->search);
        strings_release(&kernel->decisions);
    }
    trace_release(&result->calls.trace);
    free(result->items);
    free(result->results);
    compared_release(&result->compared);
    strings_release(&result->devices);
}
