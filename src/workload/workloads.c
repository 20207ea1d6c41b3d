#include "workload/workloads.h"

static const char *const method_names[] = {
    [METHOD_AUTOMATIC] = "automatic",
    [METHOD_PAIRED] = "paired",
    [METHOD_ALTERNATING] = "alternating",
    [METHOD_INTERLEAVED] = "interleaved",
    NULL,
};

// A result without runs has chosen no method, and is reported as alternating.
const char *method_name(Method method) {
    return method_names[method == METHOD_AUTOMATIC ? METHOD_ALTERNATING : method];
}

Method method_named(const char *name) {
    int index = name ? text_index(name, method_names) : -1;
    return index < 0 ? METHOD_AUTOMATIC : (Method)index;
}

void workloads_release(Workloads *workloads) {
    strings_release(&workloads->commands);
    strings_release(&workloads->outputs);
    output_match_release(&workloads->output_match);
    metric_release(&workloads->metric);
    meter_close(&workloads->meter);
}
