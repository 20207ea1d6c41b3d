#include "opencl/subject.h"

#include "search/confirm.h"
#include "util/cancel.h"
#include "util/memory.h"
#include "util/progress.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { AMPLE_ROUNDS = 20 };
static const double precision = 0.01, least_measuring_seconds = 0.5, inspection_seconds = 1.5;

static const double long_launch_seconds = 0.25, measuring_share = 0.15;

static bool settle(void *self, Point *point) {
    const KernelSetting *setting = &((KernelSubject *)self)->setting;
    return setting->settle(setting->self, point);
}

static Point draw(void *self, Random *random) {
    const KernelSetting *setting = &((KernelSubject *)self)->setting;
    return setting->draw(setting->self, random);
}

// Takes ownership of the candidate. Returns whether it is the first with its variant.
static bool add_candidate(KernelSubject *kernel, KernelCandidate *candidate) {
    Hash hash = variant_hash(&candidate->variant);
    pthread_mutex_lock(&kernel->lock);
    bool is_first = index_get(&kernel->by_variant, hash) < 0;
    if (is_first)
        index_put(&kernel->by_variant, hash, kernel->count);
    *APPEND(kernel->candidates, kernel->count) = candidate;
    pthread_mutex_unlock(&kernel->lock);
    return is_first;
}

// A variant is built by its first launch. Only a failed build is reported here; the candidate keeps
// any other fault for its first race.
static bool build(void *self, const Point *point, Built *built, Error *error) {
    KernelSubject *kernel = self;
    KernelCandidate *candidate = memory_new(1, sizeof *candidate);
    double started = clock_now();
    candidate->process = -1;
    kernel->setting.make(kernel->setting.self, point, &candidate->variant);
    bool done = true;
    if (add_candidate(kernel, candidate))
        done = device_client_launch(kernel->client, &candidate->process, &candidate->variant, NULL,
                                    &candidate->fault, error);
    bool failed = candidate->fault.rejection == REJECTED_BUILD;
    *built = (Built){.failed = failed,
                     .binary = variant_hash(&candidate->variant),
                     .runnable = failed ? NULL : candidate,
                     .seconds = clock_now() - started};
    return done;
}

// A long launch varies little, and a search has no time to repeat it for every race.
static bool is_long_and_known(const KernelCandidate *candidate) {
    return candidate->seconds.count >= 2 && candidate->seconds.mean > long_launch_seconds;
}

// Launches both sides in a random order, in the process that has built side B. If `recalls_a`, side
// A costs what it has so far.
static bool launch_both(DeviceClient *client, KernelCandidate *const sides[2], bool recalls_a,
                        Pair *pair, Error *error) {
    double started = clock_now();
    int process = sides[SIDE_B]->process < 0 ? 0 : sides[SIDE_B]->process;
    int first = random_below(&(Random){(uint64_t)(started * 1e9)}, 2);
    for (int turn = 0; turn < 2 && !pair->fault.rejection; turn++) {
        pair->faulty = turn == first ? SIDE_A : SIDE_B;
        KernelCandidate *candidate = sides[pair->faulty];
        if (recalls_a && pair->faulty == SIDE_A)
            pair->costs[SIDE_A] = candidate->seconds.mean;
        else if (!candidate->fault.rejection &&
                 !device_client_launch(client, &process, &candidate->variant,
                                       &pair->costs[pair->faulty], &candidate->fault, error))
            return false;
        pair->fault = candidate->fault;
    }
    if (!pair->fault.rejection)
        for (int side = recalls_a ? SIDE_B : SIDE_A; side <= SIDE_B; side++)
            sample_add(&sides[side]->seconds, pair->costs[side]);
    pair->seconds = clock_now() - started;
    return true;
}

static bool run_pair(void *self, int worker, void *const runnables[2], int workload, Pair *pair,
                     Error *error) {
    (void)worker;
    (void)workload;
    return launch_both(((KernelSubject *)self)->client,
                       (KernelCandidate *const[]){runnables[SIDE_A], runnables[SIDE_B]},
                       is_long_and_known(runnables[SIDE_A]), pair, error);
}

typedef struct {
    DeviceClient *client;
    KernelCandidate sides[2];
} FreshPair;

static bool run_fresh_pair(void *context, int workload, Pair *pair, Error *error) {
    (void)workload;
    FreshPair *fresh = context;
    KernelCandidate *const sides[2] = {&fresh->sides[SIDE_A], &fresh->sides[SIDE_B]};
    return launch_both(fresh->client, sides, false, pair, error);
}

bool kernel_subject_measure(DeviceClient *client, const Variant *variant, double seconds,
                            Comparison *comparison, Error *error) {
    FreshPair fresh = {.client = client,
                       .sides = {{.variant.range = client->capture->range}, {.variant = *variant}}};
    Pair warm_up = {0};
    if (!run_fresh_pair(&fresh, 0, &warm_up, error))
        return false;
    PairSource source = {.run = run_fresh_pair, .context = &fresh, .workload_count = 1};
    return compare_measure(&source, (StopRule){.seconds = seconds, .precision = precision},
                           comparison, error);
}

static double measuring_seconds(const KernelSubject *kernel) {
    double most =
        fmin(10, measuring_share * (kernel->search.options.deadline - kernel->search.started));
    return least_measuring_seconds +
           fmax(0, fmin(2 * AMPLE_ROUNDS * kernel->client->seconds, most));
}

static double finalists_seconds(void *self, const Built *winner) {
    const KernelSubject *kernel = self;
    return winner->seconds + inspection_seconds +
           fmax(measuring_seconds(kernel), 2 * LEAST_FINAL_ROUNDS * kernel->client->seconds);
}

const KernelCandidate *kernel_subject_candidate(const KernelSubject *kernel, int trial) {
    return kernel->search.history.trials[trial].built.runnable;
}

static bool measure_finalist(void *self, const Built *finalist, Comparison *comparison,
                             Error *error) {
    const KernelSubject *kernel = self;
    const Variant *variant = &((const KernelCandidate *)finalist->runnable)->variant;
    bool has_tile = variant->source && strstr(variant->source, "honecc_tile");
    bool any_group = kernel->setting.any_group && !has_tile;
    if (!device_client_inspect(kernel->client, variant, any_group, &comparison->fault, error))
        return false;
    if (comparison->fault.rejection)
        return true;
    return kernel_subject_measure(kernel->client, variant, measuring_seconds(kernel), comparison,
                                  error);
}

static void note_rounding(const KernelSubject *kernel) {
    int count = 0;
    for (int i = 0; i < kernel->count; i++)
        count += text_equal(kernel->candidates[i]->fault.detail, ROUNDING_DETAIL);
    if (count)
        progress_note(
            "%d of the candidates differed only by rounding; to allow that: --tolerance %g", count,
            ROUNDING_TOLERANCE);
}

bool kernel_subject_run(KernelSubject *kernel, SearchOptions options, Error *error) {
    const KernelSetting *setting = &kernel->setting;
    KernelCandidate *original = memory_new(1, sizeof *original);
    original->variant.range = kernel->client->capture->range;
    pthread_mutex_init(&kernel->lock, NULL);
    add_candidate(kernel, original);
    kernel->subject =
        (Subject){.self = kernel,
                  .space = setting->space,
                  .workload_count = 1,
                  .exclusive = true,
                  .baseline = {.binary = variant_hash(&original->variant), .runnable = original},
                  .earlier = setting->earlier,
                  .presets = setting->presets,
                  .preset_count = setting->preset_count,
                  .sure_presets = setting->sure_presets,
                  .build = build,
                  .run_pair = run_pair,
                  .settle = settle,
                  .draw = setting->draw ? draw : NULL,
                  .finalists_seconds = finalists_seconds};
    if (options.workers > kernel->client->process_count)
        options.workers = kernel->client->process_count;
    search_init(&kernel->search, &kernel->subject, &options);
    if (!search_run(&kernel->search, error))
        return false;
    note_rounding(kernel);
    return confirm_incumbent(&kernel->search, measure_finalist, &kernel->winner,
                             &kernel->comparison, error);
}

void kernel_subject_release(KernelSubject *kernel) {
    if (kernel->count)
        search_release(&kernel->search);
    for (int i = 0; i < kernel->count; i++) {
        variant_release(&kernel->candidates[i]->variant);
        free(kernel->candidates[i]);
    }
    free((void *)kernel->candidates);
    index_release(&kernel->by_variant);
}
