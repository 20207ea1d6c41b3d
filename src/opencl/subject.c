#include "opencl/subject.h"

#include "search/confirm.h"
#include "util/cancel.h"
#include "util/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { AMPLE_ROUNDS = 20 };
static const double precision = 0.01, least_claim_seconds = 0.5, inspection_seconds = 1.5;

static bool settle(void *self, Point *point) {
    const KernelSetting *field = &((KernelSubject *)self)->field;
    return field->settle(field->self, point);
}

static Point draw(void *self, Random *random) {
    const KernelSetting *field = &((KernelSubject *)self)->field;
    return field->draw(field->self, random);
}

// Takes the entrant over, and gives the first that has its variant.
static KernelCandidate *enter(KernelSubject *kernel_subject, KernelCandidate *kernel_candidate) {
    Hash hash = variant_hash(&kernel_candidate->variant);
    pthread_mutex_lock(&kernel_subject->lock);
    if (index_get(&kernel_subject->by_variant, hash) < 0)
        index_put(&kernel_subject->by_variant, hash, kernel_subject->count);
    *APPEND(kernel_subject->kernel_candidates, kernel_subject->count) = kernel_candidate;
    KernelCandidate *first =
        kernel_subject->kernel_candidates[index_get(&kernel_subject->by_variant, hash)];
    pthread_mutex_unlock(&kernel_subject->lock);
    return first;
}

// Any other fault than that of its build is told by its first race.
static bool build(void *self, const Point *point, Built *built, Error *error) {
    KernelSubject *kernel_subject = self;
    KernelCandidate *kernel_candidate = memory_new(1, sizeof *kernel_candidate);
    double started = clock_now();
    *kernel_candidate = (KernelCandidate){.remote = -1};
    kernel_subject->field.make(kernel_subject->field.self, point, &kernel_candidate->variant);
    bool fresh = enter(kernel_subject, kernel_candidate) == kernel_candidate;
    bool done =
        !fresh || device_client_launch(kernel_subject->device_client, &kernel_candidate->remote,
                                       &kernel_candidate->variant, &(double){0},
                                       &kernel_candidate->fault, error);
    kernel_candidate->build_seconds = clock_now() - started;
    *built = (Built){kernel_candidate->fault.rejection == REJECTED_BUILD,
                     variant_hash(&kernel_candidate->variant), kernel_candidate,
                     kernel_candidate->build_seconds};
    built->runnable = built->failed ? NULL : kernel_candidate;
    return done;
}

static bool launch_both(DeviceClient *device_client, KernelCandidate *const sides[2], Pair *pair,
                        Error *error) {
    double started = clock_now();
    int remote = sides[SIDE_B]->remote < 0 ? 0 : sides[SIDE_B]->remote;
    int first = random_below(&(Random){(uint64_t)(started * 1e9)}, 2);
    for (int turn = 0; turn < 2 && !pair->fault.rejection; turn++) {
        pair->faulty = turn == first ? SIDE_A : SIDE_B;
        KernelCandidate *kernel_candidate = sides[pair->faulty];
        if (!kernel_candidate->fault.rejection &&
            !device_client_launch(device_client, &remote, &kernel_candidate->variant,
                                  &pair->costs[pair->faulty], &kernel_candidate->fault, error))
            return false;
        pair->fault = kernel_candidate->fault;
    }
    for (int side = SIDE_A; side <= SIDE_B && !pair->fault.rejection; side++)
        sample_add(&sides[side]->seconds, pair->costs[side]);
    pair->seconds = clock_now() - started;
    return true;
}

static bool run_pair(void *self, int worker, void *const runnables[2], int workload, Pair *pair,
                     Error *error) {
    (void)worker;
    (void)workload;
    return launch_both(((KernelSubject *)self)->device_client,
                       (KernelCandidate *const[]){runnables[SIDE_A], runnables[SIDE_B]}, pair,
                       error);
}

typedef struct {
    DeviceClient *device_client;
    KernelCandidate sides[2];
} Confirmation;

static bool try_pair(void *context, int workload, Pair *pair, Error *error) {
    Confirmation *confirmation = context;
    (void)workload;
    return launch_both(
        confirmation->device_client,
        (KernelCandidate *const[]){&confirmation->sides[SIDE_A], &confirmation->sides[SIDE_B]},
        pair, error);
}

bool kernel_subject_measure(DeviceClient *device_client, const Variant *variant, double seconds,
                            Comparison *verdict, Error *error) {
    Confirmation confirmation = {device_client,
                                 {{{.range = device_client->capture->range}}, {*variant}}};
    Pair warming = {0};
    if (!try_pair(&confirmation, 0, &warming, error))
        return false;
    return compare_measure(&(PairSource){try_pair, &confirmation, 1},
                           (StopRule){seconds, precision}, verdict, error);
}

static double final_measure_seconds(const KernelSubject *kernel_subject) {
    return fmin(least_claim_seconds + 2 * AMPLE_ROUNDS * kernel_subject->device_client->seconds,
                least_claim_seconds + 10);
}

static double finalists_seconds(void *self, const Built *winner) {
    const KernelSubject *kernel_subject = self;
    return winner->seconds + inspection_seconds +
           fmax(final_measure_seconds(kernel_subject),
                2 * LEAST_CLAIM_ROUNDS * kernel_subject->device_client->seconds);
}

const KernelCandidate *kernel_subject_kernel_candidate(const KernelSubject *kernel_subject,
                                                       int trial) {
    return kernel_subject->search.history.trials[trial].built.runnable;
}

static bool confirm(void *self, const Built *finalist, Comparison *verdict, Error *error) {
    const KernelSubject *kernel_subject = self;
    const Variant *variant = &((const KernelCandidate *)finalist->runnable)->variant;
    bool any_group = kernel_subject->field.any_group &&
                     !(variant->source && strstr(variant->source, "honecc_tile"));
    return device_client_inspect(kernel_subject->device_client, variant, any_group, &verdict->fault,
                                 error) &&
           (verdict->fault.rejection ||
            kernel_subject_measure(kernel_subject->device_client, variant,
                                   final_measure_seconds(kernel_subject), verdict, error));
}

bool kernel_subject_run(KernelSubject *kernel_subject, SearchOptions options, Error *error) {
    const KernelSetting *field = &kernel_subject->field;
    KernelCandidate *original = memory_new(1, sizeof *original);
    original->variant.range = kernel_subject->device_client->capture->range;
    pthread_mutex_init(&kernel_subject->lock, NULL);
    enter(kernel_subject, original);
    kernel_subject->subject =
        (Subject){.self = kernel_subject,
                  .space = field->space,
                  .workload_count = 1,
                  .exclusive = true,
                  .baseline = {.binary = variant_hash(&original->variant), .runnable = original},
                  .earlier = field->earlier,
                  .stock = field->stock,
                  .stock_count = field->stock_count,
                  .build = build,
                  .run_pair = run_pair,
                  .settle = settle,
                  .draw = field->draw ? draw : NULL,
                  .finalists_seconds = finalists_seconds};
    options.workers = options.workers < MOST_REMOTES ? options.workers : MOST_REMOTES;
    search_init(&kernel_subject->search, &kernel_subject->subject, &options);
    return search_run(&kernel_subject->search, error) &&
           confirmation_run(&kernel_subject->search, confirm, &kernel_subject->winner,
                            &kernel_subject->verdict, error);
}

void kernel_subject_release(KernelSubject *kernel_subject) {
    if (kernel_subject->count)
        search_release(&kernel_subject->search);
    for (int i = 0; i < kernel_subject->count; i++) {
        variant_release(&kernel_subject->kernel_candidates[i]->variant);
        free(kernel_subject->kernel_candidates[i]);
    }
    free((void *)kernel_subject->kernel_candidates);
    index_release(&kernel_subject->by_variant);
}
