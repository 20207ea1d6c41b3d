#include "workload/pairing.h"

// Fewer polls than this say too little about how busy a run is.
enum { LEAST_POLLS = 5 };

static const double most_idle_share = 0.3;

// A workload on one core has at most this many running processes, on average.
static const double most_processes = 1.3;

double pairing_idle_share(const Run *run) {
    const Outcome *outcome = &run->outcome;
    return outcome->polls < LEAST_POLLS ? 0 : (double)outcome->idle_polls / outcome->polls;
}

char *pairing_why_unsafe(const Run *run, const TemporaryFiles *earlier) {
    const SideEffects *own = &run->outcome.side_effects;
    const SideEffects *preparation = &run->preparation.side_effects;
    const char *outside = *own->outside ? own->outside : preparation->outside;
    if (run->workloads->metered)
        return text_copy("a meter cannot tell two runs apart");
    if (*outside)
        return text_format("the workload uses %s, outside its folder", outside);
    if (!temporary_files_are_removed(&own->temporary_files) || preparation->temporary_files.count)
        return text_copy("the workload leaves a file outside its folder");
    if (temporary_files_share_a_name(earlier, &own->temporary_files))
        return text_copy(
            "each run of the workload makes a file of the same name, outside its folder");
    if (run->view->kind == VIEW_IN_PLACE && (own->inside || preparation->inside))
        return text_copy("the workload writes files, and this machine allows no private mounts");
    return NULL;
}

char *pairing_why_unsuitable(const Run *run) {
    const Outcome *outcome = &run->outcome;
    if (run->workloads->metric.text && !run->workloads->metric.is_cpu_time)
        return text_copy("the workload measures itself");
    if (!outcome->side_effects.known)
        return text_copy("this machine does not show what the workload writes");
    if (outcome->side_effects.syncs)
        return text_copy("the workload waits for the disk");
    if (pairing_idle_share(run) > most_idle_share && !run->workloads->serve)
        return text_copy("the workload spends its time waiting");
    return NULL;
}

char *pairing_why_parallel(const Run *run) {
    const Outcome *outcome = &run->outcome;
    if (outcome->threaded)
        return text_copy("the workload has several threads");
    if (outcome->polls >= LEAST_POLLS && outcome->running > most_processes * outcome->polls)
        return text_copy("the workload runs several processes at once");
    return NULL;
}
