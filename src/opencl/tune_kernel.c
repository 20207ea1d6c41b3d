#include "opencl/tune_kernel.h"

#include "opencl/dry_run.h"
#include "opencl/kernel/read.h"
#include "opencl/space.h"
#include "util/memory.h"
#include "util/progress.h"

#include <math.h>
#include <stdlib.h>

// A search needs this long, besides its launches of the original: as it replays that, and whole.
static const double least_search_seconds = 6, replayed_launches = 32, whole_launches = 8;

// A slice is not halved once it is this short.
static const double slice_seconds = 0.04;
// It must still fill the device when a variant does many items in each work-item.
enum { LEAST_SLICE_SIDE = 64, ITEMS_FOR_A_UNIT = 8192 };

enum { FEW_CANDIDATES = 6 };

static const double general_seconds = 0.5, single_launch_seconds = 0.1;

// A kernel would do other work in a slice if it knew the launch's size, and might wait for ever if
// its groups depended on each other.
static Range slice_of(const Capture *capture, const KernelAnalysis *analysis, const Device *device,
                      double seconds) {
    Range slice = capture->range;
    if (analysis->uses.launch_size || analysis->uses.atomics)
        return slice;
    int last = slice.dimensions - 1;
    size_t unit = slice.local[last] ? slice.local[last] : LEAST_SLICE_SIDE;
    while (seconds > slice_seconds && slice.global[last] / 2 >= LEAST_SLICE_SIDE &&
           range_items(&slice) / 2 >= (double)(ITEMS_FOR_A_UNIT * device->compute_units)) {
        size_t half = slice.global[last] / 2 / unit * unit;
        if (!half || (analysis->group_bound && 2 * half != slice.global[last]))
            break;
        slice.global[last] = half;
        seconds /= 2;
    }
    return slice;
}

double kernel_tuning_seconds(const Capture *capture, const KernelAnalysis *analysis,
                             const Device *device, const LaunchStats *launches) {
    Range slice = slice_of(capture, analysis, device, launches->typical);
    double share = range_items(&slice) / range_items(&capture->range);
    return least_search_seconds +
           launches->typical * (replayed_launches * share + (share < 1 ? whole_launches : 0));
}

typedef struct {
    const KernelTuning *tuning;
    KernelAnalysis analysis;
    Capture replayed; // shares all but its range with the tuning's
    DeviceClient client;
    KernelSpace space;
    KernelSubject subject;
} KernelSearch;

static bool is_sliced(const KernelSearch *search) {
    return range_items(&search->replayed.range) <
           range_items(&search->tuning->client.capture->range);
}

static bool open_whole(KernelSearch *search, Fault *fault, Error *error) {
    device_client_close(&search->client);
    search->replayed.range = search->tuning->client.capture->range;
    return device_client_open(&search->client, fault, error);
}

// The first groups may have nothing to do.
static bool open_replay(KernelSearch *search, Fault *fault, Error *error) {
    const KernelTuning *tuning = search->tuning;
    search->replayed.range = slice_of(tuning->client.capture, &search->analysis,
                                      tuning->client.device, tuning->launches->typical);
    if (!device_client_open(&search->client, fault, error))
        return false;
    return fault->rejection && is_sliced(search) ? open_whole(search, fault, error) : true;
}

static const Point *winning_point(const KernelSearch *search) {
    return &search->subject.search.history.trials[search->subject.winner].point;
}

// Sets the fault unless one launch of the variant is right, and faster than one of the original.
static bool try_once(KernelSearch *search, const Variant *variant, Fault *fault, Error *error) {
    double seconds;
    if (!device_client_launch(&search->client, &(int){0}, variant, &seconds, fault, error))
        return false;
    if (!fault->rejection && seconds >= search->client.seconds)
        *fault = (Fault){.rejection = REJECTED_TIME, .detail = "it gains nothing"};
    return true;
}

// Makes the winner's variant for the whole launch, or leaves it empty if it does not win there.
static bool make_exact(KernelSearch *search, Variant *exact, Error *error) {
    const KernelSetting *setting = &search->subject.setting;
    bool was_sliced = is_sliced(search);
    Fault fault = {0};
    if (was_sliced && !open_whole(search, &fault, error))
        return false;
    setting->make(setting->self, winning_point(search), exact);
    if (was_sliced && !fault.rejection && !try_once(search, exact, &fault, error))
        return false;
    if (fault.rejection) {
        progress_note("dropping the best candidate: on the whole launch, %s", fault.detail);
        variant_release(exact);
    }
    return true;
}

static bool check_gain(KernelSearch *search, const Variant *variant, Fault *fault, Error *error) {
    if (search->client.seconds > single_launch_seconds)
        return try_once(search, variant, fault, error);
    Comparison comparison = {0};
    bool done =
        kernel_subject_measure(&search->client, variant, general_seconds, &comparison, error);
    *fault = comparison.fault;
    if (!fault->rejection && comparison.interval.low <= 1)
        fault->rejection = REJECTED_TIME;
    return done;
}

// The general variant must give the same buffers, and gain once it is specialised for the launch.
static bool make_general(KernelSearch *search, TunedKernel *entry, Error *error) {
    Variant *general = &entry->general;
    if (!kernel_space_generalise(&search->space, winning_point(search), general))
        return true;
    if (variant_hash(general) == variant_hash(&entry->variant))
        return dry_run_check(&search->client, &search->analysis, general, &entry->dry_run, error);
    Buffer source = {0};
    for (int i = 0; i < search->replayed.argument_count; i++) {
        const Buffer *value = &search->replayed.arguments[i].value;
        variant_define_value(general, i, value->data, value->size, &source);
    }
    Variant specialised = *general;
    if (source.size) {
        buffer_add(&source, general->source);
        specialised.source = source.data;
    }
    Fault fault;
    bool done = device_client_launch(&search->client, &(int){0}, general, NULL, &fault, error);
    if (done && !fault.rejection)
        done = check_gain(search, &specialised, &fault, error);
    if (done && !fault.rejection)
        done =
            dry_run_check(&search->client, &search->analysis, &specialised, &entry->dry_run, error);
    if (!done || fault.rejection)
        variant_release(general);
    buffer_release(&source);
    return done;
}

static bool keep_winner(KernelSearch *search, KernelResult *result, TunedKernel *entry,
                        Error *error) {
    if (!make_exact(search, &entry->variant, error))
        return false;
    if (!entry->variant.range.dimensions) {
        result->interval = (Interval){0};
        strings_release(&result->decisions);
        return true;
    }
    const Capture *capture = search->tuning->client.capture;
    const KernelAnalysis *analysis = &search->analysis;
    *entry =
        (TunedKernel){.kernel = text_copy(capture->kernel),
                      .device = text_copy(result->device),
                      .program = capture->program,
                      .launch = capture->range,
                      .variant = entry->variant,
                      .macros = analysis->guards.size ? text_copy(analysis->guards.data) : NULL,
                      .plain = entry->variant.source ? text_copy(analysis->plain) : NULL,
                      .gain = result->interval.gain,
                      .low = result->interval.low,
                      .high = result->interval.high};
    strings_add_all(&entry->decisions, &result->decisions);
    return make_general(search, entry, error);
}

static bool search_variants(KernelSearch *search, KernelResult *result, TunedKernel *winner,
                            Error *error) {
    const KernelTuning *tuning = search->tuning;
    if (!kernel_read(tuning->client.capture, tuning->client.device, &search->analysis, error))
        return false;
    Fault fault;
    if (!open_replay(search, &fault, error))
        return false;
    if (fault.rejection)
        return error_set(error, ERROR_PROJECT, "%s", fault.detail);
    SearchOptions options = tuning->options;
    options.tuning = range_hash(options.tuning, &search->replayed.range);
    if (is_sliced(search))
        options.deadline -= whole_launches * tuning->launches->typical;
    search->subject =
        (KernelSubject){.client = &search->client, .setting = kernel_space_make(&search->space)};
    bool done = kernel_subject_run(&search->subject, options, error);
    kernel_result_fill(result, &search->subject);
    SWAP(result->restriction, search->space.restriction);
    if (!options.evals && search->subject.winner == BASELINE &&
        result->search.stats.candidates < FEW_CANDIDATES && search->space.space.count > 1) {
        free(result->restriction);
        result->restriction =
            text_copy("few candidates were tried; a larger --budget would allow more");
    }
    if (!done || search->subject.winner == BASELINE)
        return done;
    return keep_winner(search, result, winner, error);
}

bool kernel_tune(const KernelTuning *tuning, KernelResult *result, TunedKernel *winner,
                 Error *error) {
    KernelSearch search = {
        .tuning = tuning, .replayed = *tuning->client.capture, .client = tuning->client};
    search.client.capture = &search.replayed;
    search.space = (KernelSpace){.analysis = &search.analysis,
                                 .client = &search.client,
                                 .steady = tuning->launches->steady,
                                 .previous = tuning->previous,
                                 .has_offsets = tuning->launches->has_offsets,
                                 .counts_candidates = tuning->options.evals > 0};
    bool done = search_variants(&search, result, winner, error);
    if (!done && error->kind == ERROR_PROJECT)
        result->obstacle = text_copy(error->message);
    if (!done)
        tuned_kernel_release(winner);
    kernel_subject_release(&search.subject);
    kernel_space_release(&search.space);
    device_client_close(&search.client);
    kernel_analysis_release(&search.analysis);
    return done || result->obstacle;
}
