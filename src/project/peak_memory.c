#include "project/peak_memory.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { MOST_RUNS = 8 };

// The addresses of a run are random, and decide how many pages of its files the kernel maps. So the
// peaks of two runs differ by up to about this many bytes, and this share.
static const double noise_bytes = 500 << 10, noise_share = 0.01;

static bool is_memory_decision(const Decision *decision) {
    const KnobSpec *spec = knob_spec_named(decision->knob);
    return spec && (spec->effects & KNOB_EFFECT_MEMORY);
}

bool recipe_has_memory_decision(const Recipe *recipe) {
    for (int i = 0; i < recipe->decision_count; i++)
        if (is_memory_decision(&recipe->decisions[i]))
            return true;
    return false;
}

void recipe_remove_memory_decisions(Recipe *recipe) {
    int kept = 0;
    for (int i = 0; i < recipe->decision_count; i++) {
        if (is_memory_decision(&recipe->decisions[i]))
            decision_release(&recipe->decisions[i]);
        else
            recipe->decisions[kept++] = recipe->decisions[i];
    }
    recipe->decision_count = kept;
}

bool peak_memory_is_bounded(const Request *request, const Recipe *recipe) {
    return recipe_has_memory_decision(recipe) && !request_has_limit(request, cost_kind_is_memory);
}

PeakMemory peak_memory_of_baseline(const Baseline *baseline) {
    PeakMemory peaks = {0};
    for (int i = 0; i < baseline->request->workloads.commands.count; i++) {
        peaks.before[i] = baseline->runner.references[i].peak;
        peaks.after[i] = peaks.before[i];
    }
    return peaks;
}

// The peaks of one workload.
typedef struct {
    const Baseline *baseline;
    int worker, workload;
    Sample before, after;
} WorkloadPeaks;

static bool add_run(WorkloadPeaks *peaks, const Executable *executable, Sample *sample,
                    Fault *fault, Error *error) {
    double bytes = 0;
    if (!runner_peak(&peaks->baseline->runner, peaks->worker, executable, peaks->workload, &bytes,
                     fault, error))
        return false;
    sample_add(sample, bytes);
    return true;
}

static bool is_near_bound(const WorkloadPeaks *peaks) {
    double noise = (noise_bytes + noise_share * peaks->before.mean) / sqrt(peaks->after.count);
    return fabs(peaks->after.mean - MOST_MEMORY_GROWTH * peaks->before.mean) < noise;
}

static bool measure_workload(WorkloadPeaks *peaks, const Executable *executable, bool bounded,
                             Fault *fault, Error *error) {
    sample_add(&peaks->before, peaks->baseline->runner.references[peaks->workload].peak);
    for (;;) {
        if (!add_run(peaks, executable, &peaks->after, fault, error))
            return false;
        if (fault->rejection || !bounded || peaks->after.count == MOST_RUNS ||
            !is_near_bound(peaks))
            return true;
        if (!add_run(peaks, &peaks->baseline->executable, &peaks->before, fault, error))
            return false;
        if (fault->rejection)
            return compare_baseline_failed(fault, error);
    }
}

static void check_bound(const Baseline *baseline, const PeakMemory *peaks, Fault *fault) {
    const Strings *commands = &baseline->request->workloads.commands;
    for (int i = 0; i < commands->count && !fault->rejection; i++) {
        double growth = peaks->after[i] / peaks->before[i];
        if (growth <= MOST_MEMORY_GROWTH)
            continue;
        fault->rejection = REJECTED_MEMORY;
        snprintf(fault->detail, sizeof fault->detail,
                 "it raises the peak memory of `%.500s` by %.0f%%, and a memory decision may add "
                 "%.0f%%\n  To allow more: --limit 'memory<=+%.0f%%'",
                 commands->items[i], ceil(100 * (growth - 1)), 100 * (MOST_MEMORY_GROWTH - 1),
                 10 * ceil(10 * (growth - 1)) + 10);
    }
}

bool peak_memory_measure(const Baseline *baseline, int worker, const Executable *executable,
                         bool bounded, PeakMemory *peaks, Fault *fault, Error *error) {
    *peaks = peak_memory_of_baseline(baseline);
    *fault = (Fault){0};
    for (int i = 0; i < baseline->request->workloads.commands.count; i++) {
        WorkloadPeaks own = {.baseline = baseline, .worker = worker, .workload = i};
        if (!measure_workload(&own, executable, bounded, fault, error))
            return false;
        if (fault->rejection) {
            memset(peaks->after, 0, sizeof peaks->after);
            return true;
        }
        peaks->before[i] = own.before.mean;
        peaks->after[i] = own.after.mean;
    }
    if (bounded)
        check_bound(baseline, peaks, fault);
    return true;
}
