// Chooses between a general variant and the original, at a size that no tuning has measured. A
// kernel that gains much at one size can lose at the next.
//
// So the original runs until the variant is known to be faster. A run with many launches can afford
// to probe the form that it does not use. For one with few, a dry run times the variant after the
// application has ended. The times are kept in the cache.
#include "opencl/layer/layer.h"
#include "opencl/protocol.h"
#include "util/memory.h"
#include "util/path.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>

// Of sizes between the same powers of two, the first so many are told apart. Later ones count as
// the last of those.
enum { MOST_SIZES = 4, LEAST_PERIOD = 16 };

// Probes may take this share of the launches' time.
static const double probing_share = 0.01;
// A variant that has never been timed is expected to lose so many times the original's time.
static const double unknown_loss = 1.5;
// Launches that take less in all are not worth a file.
static const double least_nanoseconds = 5e6;

// The launches of one variant on one device at one size.
typedef struct {
    char *path; // in the cache, or NULL
    // Launches may change in the course of a run, so the next run starts from the costs up to the
    // second probe.
    LaunchCosts costs, early_costs;
    int probes;
    bool has_changed;
    int pending[FORM_COUNT];  // launches whose time is yet to come
    double items;             // of all launches
    long since_probe;         // launches
    double saved;             // by variants since then, in launches of the original
    KernelForm wanted;        // once all is built
    double first_nanoseconds; // of the original, on the launch that a dry run repeats
    json_t *dry_run;          // the request for one, or NULL
} Choice;

struct Observation {
    Choice *choice;
    KernelForm form;
    double items;
    bool is_early, is_first;
};

// A choice lasts as long as the process, since a callback may come at any time.
static struct {
    pthread_mutex_t lock;
    Index by_size, last_by_class, count_by_class;
    Choice **items;
    int count;
} choices = {.lock = PTHREAD_MUTEX_INITIALIZER};

// A launch with the same range and larger buffers may do more in each item.
static Hash hash_size(const Enqueue *enqueue, const VariantUse *use) {
    Hash hash = hash_text(range_hash(0, &enqueue->range), use->values);
    const char *kinds = dry_run_kinds(enqueue->kernel, use->entry);
    for (int i = 0; kinds && kinds[i]; i++) {
        BufferRegion region;
        if (kinds[i] == ARGUMENT_BUFFER && layer_region(&enqueue->kernel->arguments[i], &region))
            hash = hash_number(hash, region.size);
    }
    return hash;
}

static Choice *load_choice(const Enqueue *enqueue, const VariantUse *use, Hash size) {
    const TunedKernel *entry = use->entry;
    Hash key = hash_text(hash_number(variant_hash(use->variant), entry->program), entry->device);
    char *name = text_format("kernels/" HASH_FORMAT ".costs",
                             hash_number(hash_text(key, entry->kernel), size));
    Choice *choice = memory_new(1, sizeof *choice);
    choice->path = path_of_cache(name);
    if (choice->path) {
        choice->costs = choice->early_costs = costs_read(choice->path);
        choice->dry_run = dry_run_describe(enqueue, *use, choice->path, &choice->wanted);
    }
    free(name);
    return choice;
}

static Choice *choice_for(const Enqueue *enqueue, const VariantUse *use) {
    Hash variant = hash_number((uintptr_t)use->entry, (uintptr_t)enqueue->device);
    Hash size = hash_size(enqueue, use), key = hash_number(variant, size);
    int index = index_get(&choices.by_size, key);
    if (index >= 0)
        return choices.items[index];
    Hash class = hash_number(variant, (uint64_t)range_class(&enqueue->range));
    int sizes = (int)fmax(0, index_get(&choices.count_by_class, class));
    if (sizes < MOST_SIZES) {
        index_put(&choices.count_by_class, class, sizes + 1);
        index_put(&choices.last_by_class, class, choices.count);
        index_put(&choices.by_size, key, choices.count);
        *APPEND(choices.items, choices.count) = load_choice(enqueue, use, size);
    }
    return choices.items[index_get(&choices.last_by_class, class)];
}

static bool can_probe(const Choice *choice, KernelForm used, KernelForm other) {
    const double *costs = choice->costs.nanoseconds;
    if (choice->pending[other] || choice->since_probe < LEAST_PERIOD || costs[used] <= 0)
        return false;
    double allowance = probing_share * (double)choice->since_probe;
    if (costs[other] <= 0)
        return other == FORM_ORIGINAL || allowance + choice->saved >= unknown_loss;
    return allowance >= costs[other] / costs[used] - 1;
}

// Whoever waits for a variant takes it on trust, unless it has lost in the application itself.
static bool is_trusted(const LaunchCosts *costs, KernelForm variant) {
    return builder_is_awaited() && !(costs->samples[variant] && costs_rule_out(costs, variant));
}

// Returns the form to launch, and says whether to time it.
static KernelForm choose(Choice *choice, KernelForm variant, bool *is_timed) {
    const LaunchCosts *costs = &choice->costs;
    bool is_favoured = costs_favour(costs, variant);
    KernelForm used = is_favoured || is_trusted(costs, variant) ? variant : FORM_ORIGINAL;
    KernelForm other = used == variant ? FORM_ORIGINAL : variant;
    if (other != used && can_probe(choice, used, other)) {
        choice->probes++;
        choice->since_probe = 0;
        choice->saved = 0;
        *is_timed = true;
        return other;
    }
    bool follows_probe = choice->probes && !choice->since_probe;
    *is_timed = follows_probe || costs->samples[used] + choice->pending[used] < ENOUGH_SAMPLES;
    choice->since_probe++;
    if (is_favoured)
        choice->saved += 1 - costs->nanoseconds[variant] / costs->nanoseconds[FORM_ORIGINAL];
    return used;
}

static const char *reason_against(const Choice *choice, KernelForm variant) {
    if (costs_rule_out(&choice->costs, variant))
        return "their variants gain too little at this size";
    bool awaits_dry_run = choice->dry_run && !choice->costs.dry_runs;
    return awaits_dry_run || choice->costs.nanoseconds[variant] > 0 ? BEING_TIMED : NEVER_TIMED;
}

const char *online_choose(Enqueue *enqueue, const VariantUse *use, KernelForm variant) {
    pthread_mutex_lock(&choices.lock);
    Choice *choice = choice_for(enqueue, use);
    bool is_timed;
    KernelForm form = choose(choice, variant, &is_timed);
    bool is_first = choice->items == 0 && form == FORM_ORIGINAL && choice->dry_run &&
                    !choice->costs.samples[choice->wanted];
    choice->items += range_items(&enqueue->range);
    if (is_timed || is_first) {
        choice->pending[form]++;
        enqueue->observation = memory_new(1, sizeof *enqueue->observation);
        *enqueue->observation = (struct Observation){.choice = choice,
                                                     .form = form,
                                                     .items = range_items(&enqueue->range),
                                                     .is_early = choice->probes <= 1,
                                                     .is_first = is_first};
        enqueue->event = enqueue->event ? enqueue->event : &enqueue->own_event;
    }
    const char *reason = form == FORM_ORIGINAL ? reason_against(choice, variant) : NULL;
    pthread_mutex_unlock(&choices.lock);
    return reason;
}

// A form without a time stays pending, so that it is not probed again.
static void take_time(cl_event event, cl_int status, void *data) {
    struct Observation *observation = data;
    Choice *choice = observation->choice;
    cl_ulong times[2];
    if (status == CL_COMPLETE && layer_event_times(event, times)) {
        double cost = (double)(times[1] - times[0]) / observation->items;
        pthread_mutex_lock(&choices.lock);
        costs_add_sample(&choice->costs, observation->form, cost);
        if (observation->is_early)
            costs_add_sample(&choice->early_costs, observation->form, cost);
        if (observation->is_first)
            choice->first_nanoseconds = (double)(times[1] - times[0]);
        choice->pending[observation->form]--;
        choice->has_changed = true;
        pthread_mutex_unlock(&choices.lock);
    }
    free(observation);
    timing_add_pending(-1);
}

void online_observe(struct Observation *observation, cl_event event, bool substituted) {
    timing_add_pending(1);
    if (!event || substituted != (observation->form != FORM_ORIGINAL) ||
        below->clSetEventCallback(event, CL_COMPLETE, take_time, observation) != CL_SUCCESS)
        take_time(event, CL_INVALID_EVENT, observation);
}

// The application may exit from a signal's handler, or from a fork, with the lock taken.
bool online_finish(void) {
    if (pthread_mutex_trylock(&choices.lock) != 0)
        return true;
    bool any_is_long = false;
    json_t *dry_runs = json_array();
    for (int i = 0; i < choices.count; i++) {
        const Choice *choice = choices.items[i];
        const LaunchCosts *costs = &choice->early_costs;
        bool is_long = choice->items * costs->nanoseconds[FORM_ORIGINAL] >= least_nanoseconds;
        any_is_long |= is_long;
        if (choice->path && choice->has_changed && (is_long || builder_is_awaited()))
            costs_write(costs, choice->path);
        if (is_long && choice->first_nanoseconds > 0 && costs_need_dry_run(costs, choice->wanted))
            json_array_append_new(dry_runs,
                                  json_pack("{s:O,s:f}", "launch", choice->dry_run, "original",
                                            1e-9 * choice->first_nanoseconds));
    }
    pthread_mutex_unlock(&choices.lock);
    if (json_array_size(dry_runs))
        dry_run_request(dry_runs);
    json_decref(dry_runs);
    return any_is_long;
}
