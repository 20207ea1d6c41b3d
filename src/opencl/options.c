#include "opencl/options.h"

#include <stdlib.h>
#include <strings.h>

bool cl_options_devices(const ClOptions *cl_options, const Devices *devices, const Device **chosen,
                        int *count, Error *error) {
    *count = 0;
    if (!cl_options->device)
        return true;
    if (strcasecmp(cl_options->device, "all") != 0)
        return (chosen[(*count)++] = devices_pick(devices, cl_options->device, error)) != NULL;
    for (int i = 0; i < devices->count; i++)
        if (devices_named(devices, devices->items[i].name) == &devices->items[i])
            chosen[(*count)++] = &devices->items[i];
    return true;
}

void cl_result_add(ClResult *result, const KernelSubject *kernel_subject,
                   KernelResult *kernel_result) {
    const History *history = &kernel_subject->search.history;
    const Point *point = &history->trials[kernel_subject->winner].point;
    SearchStats search_stats = history_search_stats(history);
    search_stats_add(&result->search_stats, &search_stats);
    kernel_result->shown = kernel_subject->verdict.shown;
    kernel_result->improvements =
        search_improvements(&kernel_subject->search, kernel_subject->search.started);
    if (kernel_subject->winner != BASELINE)
        kernel_result->figure =
            (ClInterval){kernel_subject->verdict.gain, kernel_subject->verdict.low,
                         kernel_subject->verdict.high};
    for (const Choice *choice = point->choices; choice < point->choices + point->count; choice++) {
        const Knob *knob = &history->space->knobs[choice->knob];
        strings_adopt(&kernel_result->decisions,
                      text_format("%s=%s", knob->name, knob->values.items[choice->value]));
    }
}

ClInterval cl_result_interval(const ClResult *result) {
    const ClInterval figures[] = {{1, 1, 1}, result->application, result->kernels, result->replay};
    return figures[result->basis];
}

void cl_result_release(ClResult *result) {
    for (KernelResult *kernel_result = result->items; kernel_result < result->items + result->count;
         kernel_result++) {
        free(kernel_result->kernel);
        free(kernel_result->launch);
        free(kernel_result->device);
        free(kernel_result->obstacle);
        free(kernel_result->elsewhere);
        free(kernel_result->improvements.items);
        strings_release(&kernel_result->decisions);
    }
    free(result->items);
    free(result->results);
    compared_release(&result->compared);
    strings_release(&result->devices);
}
