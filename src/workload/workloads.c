#include "workload/workloads.h"

const char *method_name(Method method) {
    return method == METHOD_PAIRED ? "paired" : "alternating";
}

void workloads_release(Workloads *workloads) {
    strings_release(&workloads->commands);
    strings_release(&workloads->outputs);
    output_match_release(&workloads->output_match);
    metric_release(&workloads->metric);
    meter_close(&workloads->meter);
}
